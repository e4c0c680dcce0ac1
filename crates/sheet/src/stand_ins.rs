//! The text that a spreadsheet shows, and saves to CSV, in place of a cell's value.

/// Errors that end in no `!` or `?`, and have no slash.
const BARE: [&str; 8] =
    ["NV", "YOK", "HIÁNYZIK", "NEDOSTUPNÝ", "NENÍ_K_DISPOZICI", "GETTING_DATA", "NA", "ND"];
/// What LibreOffice puts before the number of an error, in its most used languages.
const NUMBERED: [&str; 10] =
    ["Err", "Error", "Erro", "Errore", "Erreur", "Fehler", "Fout", "Fel", "Błąd", "Ошибка"];

/// Each language has its own words, such as `#REF!`, `#BEZUG!` and `#¿NOMBRE?`, in the same shape.
pub fn is_error(text: &str) -> bool {
    let Some(name) = text.strip_prefix('#') else {
        return text.split_once(':').is_some_and(|(word, number)| {
            NUMBERED.contains(&word.trim()) && matches!(number.trim().parse(), Ok(500..=599))
        });
    };
    let is_word = |word: &str| {
        word.chars().any(char::is_uppercase)
            && word.chars().all(|c| c.is_uppercase() || matches!(c, '_' | '.' | ' '))
    };
    let name = name.trim_start_matches(['¡', '¿']);
    match (name.strip_suffix(['!', '?']), name.trim_end_matches('!').split_once('/')) {
        (_, Some((left, right))) => is_word(left) && (right == "0" || is_word(right)),
        (Some(word), None) => is_word(word),
        (None, None) => BARE.contains(&name),
    }
}

/// Whether it is what a column shows that is too narrow for its number.
pub fn is_overflow(text: &str) -> bool {
    text.len() > 2 && text.bytes().all(|byte| byte == b'#')
}
