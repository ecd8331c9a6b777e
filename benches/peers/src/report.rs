//! The tables and the chart.

use std::fmt::Write;

use crate::{Entry, Mode};

pub const OURS: &str = "hognose";
pub const FLOOR: &str = "plain Rust";

/// One workload in one mode.
struct Row<'a> {
    workload: &'a str,
    ours: f64,
    entries: Vec<&'a Entry>,
}

impl Row<'_> {
    fn fastest_peer(&self) -> &Entry {
        self.entries
            .iter()
            .filter(|entry| ![OURS, FLOOR].contains(&entry.engine))
            .min_by(|a, b| a.nanos.total_cmp(&b.nanos))
            .unwrap()
    }

    fn lead(&self) -> f64 {
        self.fastest_peer().nanos / self.ours
    }
}

fn rows(entries: &[Entry], mode: Mode) -> Vec<Row<'_>> {
    let entries: Vec<_> = entries.iter().filter(|entry| entry.mode == mode).collect();
    let rows = entries.chunk_by(|a, b| a.workload == b.workload);
    rows.map(|entries| Row { workload: entries[0].workload, ours: entries[0].nanos, entries: entries.into() }).collect()
}

fn mean_lead(rows: &[Row]) -> f64 {
    rows.iter().map(Row::lead).product::<f64>().powf(1.0 / rows.len() as f64)
}

pub fn print(entries: &[Entry]) {
    for mode in [Mode::Warm, Mode::Cold] {
        let rows = rows(entries, mode);
        let others: Vec<_> = rows[0].entries[1..].iter().map(|entry| entry.engine).collect();
        println!("| {mode:?} | {OURS}, ns | {} |\n|---|{}", others.join(" | "), "--:|".repeat(others.len() + 1));
        for row in &rows {
            let cells = others.iter().map(|&engine| match row.entries.iter().find(|entry| entry.engine == engine) {
                Some(entry) if engine == row.fastest_peer().engine => format!("**{:.2}**", entry.nanos / row.ours),
                Some(entry) => format!("{:.2}", entry.nanos / row.ours),
                None => String::new(),
            });
            println!("| {} | {:.0} | {} |", row.workload, row.ours, cells.collect::<Vec<_>>().join(" | "));
        }
        println!("\nEach cell is that engine's time over hognose's. Against the fastest peer, in bold:\n");
        for row in &rows {
            let bar = "#".repeat((row.lead() * 10.0).round().min(60.0) as usize);
            println!("{:>14} {:5.2}x {bar}", row.workload, row.lead());
        }
        println!("geometric mean {:5.2}x\n", mean_lead(&rows));
    }
}

/// Bars of the lead over the fastest peer, warm beside cold.
pub fn chart(entries: &[Entry]) -> String {
    const UNIT: f64 = 64.0;
    const LONGEST: f64 = 3.2;
    let mut svg = String::from(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 350" font-family="sans-serif" font-size="13">"#,
    );
    svg += "\n<rect width=\"840\" height=\"350\" fill=\"white\"/>\n";
    for (left, mode) in [(90.0, Mode::Warm), (510.0, Mode::Cold)] {
        let rows = rows(entries, mode);
        let title = format!("{mode:?}: {:.2}x the fastest peer, by geometric mean", mean_lead(&rows));
        writeln!(svg, r#"<text x="{}" y="24" font-weight="bold">{title}</text>"#, left - 70.0).unwrap();
        for (row, top) in rows.iter().zip((42..).step_by(25)) {
            let (width, fill) = (row.lead().min(LONGEST) * UNIT, if row.lead() >= 1.0 { "#2a7f62" } else { "#c8553d" });
            let (label, y) = (format!("{:.2}x {}", row.lead(), row.fastest_peer().engine), top + 14);
            writeln!(svg, r#"<text x="{}" y="{y}" text-anchor="end">{}</text>"#, left - 8.0, row.workload).unwrap();
            writeln!(svg, r#"<rect x="{left}" y="{top}" width="{width:.0}" height="18" fill="{fill}"/>"#).unwrap();
            writeln!(svg, r#"<text x="{:.0}" y="{y}">{label}</text>"#, left + width.max(UNIT) + 6.0).unwrap();
        }
        writeln!(svg, r#"<path d="M{0} 36V318" stroke="black" stroke-dasharray="3"/><text x="{0}" y="336" text-anchor="middle">level</text>"#, left + UNIT).unwrap();
    }
    svg + "</svg>\n"
}
