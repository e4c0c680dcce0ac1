//! A bar chart of what MAAS spends on each host, in SVG.

use crate::report::{Row, Work};

const LEFT: f64 = 210.0;
const LONGEST_BAR: f64 = 420.0;
const LINE: usize = 22;

pub fn draw(rows: &[Row]) -> String {
    let per_host = |row: &Row| row.figures.maas_ms / row.count as f64;
    let groups = [&[Work::Plan][..], &[Work::Apply, Work::ApplyInParts]].map(|works| {
        let is_shared = |row: &Row| row.form == Some(maas_harness::cost::Form::Parts);
        let shown =
            |row: &&Row| works.contains(&row.work) && is_shared(row) && !row.figures.was_stopped;
        (works[0].name(), rows.iter().filter(shown).collect::<Vec<_>>())
    });
    let most =
        groups.iter().flat_map(|(_, rows)| rows).map(|row| per_host(row)).fold(1.0, f64::max);
    let (mut body, mut y) = (String::new(), 0);
    for (name, rows) in groups {
        y += LINE * 3 / 2;
        body += &format!(
            "<text x=\"12\" y=\"{y}\" font-weight=\"bold\">{name}: MAAS time for each host, by the \
             cost model</text>\n"
        );
        for row in rows {
            y += LINE;
            let (cost, top) = (per_host(row), y - 13);
            let (width, colour) =
                (cost / most * LONGEST_BAR, if row.is_ours { "#0969da" } else { "#8c959f" });
            body += &format!(
                "<text x=\"{}\" y=\"{y}\" text-anchor=\"end\">{} provider, {} hosts</text>\n\
                 <rect x=\"{LEFT}\" y=\"{top}\" width=\"{width:.1}\" height=\"16\" fill=\"{colour}\"/>\n\
                 <text x=\"{:.1}\" y=\"{y}\">{cost:.0} ms</text>\n",
                LEFT - 8.0,
                row.provider(),
                row.count,
                LEFT + width + 6.0,
            );
        }
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"{}\" font-family=\"sans-serif\" \
         font-size=\"13\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n",
        y + LINE
    )
}
