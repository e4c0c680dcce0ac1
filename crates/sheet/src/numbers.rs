//! What a spreadsheet may have made of text that looked like a number.

use crate::grid::Content;

/// A spreadsheet keeps 15 digits, and puts zeros for the rest.
const FIRST_INEXACT: f64 = 1e15;

/// The number as its format shows it, for the formats that look the same in every locale.
pub fn shown(number: f64, format: &str) -> Content {
    if number.is_nan() || number.abs() >= FIRST_INEXACT {
        return Content::Unclear(
            "it is a number of more than 15 digits, and a spreadsheet drops the rest. Format the \
             column as text and enter it again",
        );
    }
    // Rounding to 15 digits gives 0.3 for 0.1 + 0.2, as the sheet does.
    let number = format!("{number:.14e}").parse().unwrap_or(number);
    if format.eq_ignore_ascii_case("general") || format == "@" {
        return Content::Number(number.to_string());
    }
    let decimals = format.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let is_zeros = (1..=32).contains(&format.len())
        && !format.ends_with('.')
        && format.replacen('.', "", 1).bytes().all(|byte| byte == b'0');
    let width = format.len() + usize::from(number < 0.0);
    let padded = is_zeros.then(|| format!("{number:0width$.decimals$}"));
    padded.filter(|text| text.parse() == Ok(number)).map_or(
        Content::Unclear(
            "it is a number whose format shows other text than it holds. Format the column as \
             text and enter it again",
        ),
        Content::Number,
    )
}

/// Whether it is like `5.254E+11`, which is all that a CSV file keeps of a long number.
pub fn is_abbreviated(text: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once("E+").or_else(|| text.split_once("e+")).is_some_and(|(mantissa, exponent)| {
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
        whole.len() == 1
            && exponent.len() > 1
            && [whole, fraction, exponent].into_iter().all(is_digits)
    })
}
