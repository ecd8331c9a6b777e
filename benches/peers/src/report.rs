//! The tables and the chart.

use std::fmt::Write;

use crate::workload::Workload;
use crate::{Entry, Mode};

pub const OURS: &str = "hognose";
pub const FLOOR: &str = "plain Rust";

type Membership = fn(&Workload) -> bool;

/// The sets of workloads that get a mean of their own.
const GROUPS: [(&str, Membership); 5] = [
    ("basic", |workload| workload.everyday.is_none()),
    ("everyday", |workload| workload.everyday.is_some()),
    ("snippets", |workload| !workload.is_template),
    ("templates", |workload| workload.is_template),
    ("all", |_| true),
];

/// One workload in one mode.
struct Row<'a> {
    workload: &'a Workload,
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
    let rows = entries.chunk_by(|a, b| a.workload.name == b.workload.name);
    rows.map(|entries| Row { workload: entries[0].workload, ours: entries[0].nanos, entries: entries.into() }).collect()
}

fn mean_lead<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> f64 {
    let logarithms: Vec<_> = rows.map(|row| row.lead().ln()).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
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
            println!("| {} | {:.0} | {} |", row.workload.name, row.ours, cells.collect::<Vec<_>>().join(" | "));
        }
        println!("\nEach cell is that engine's time over hognose's. Against the fastest peer, in bold:\n");
        for row in &rows {
            let bar = "#".repeat((row.lead() * 10.0).round().min(60.0) as usize);
            println!("{:>14} {:5.2}x {bar}", row.workload.name, row.lead());
        }
        println!();
        for (name, is_member) in GROUPS {
            let members = || rows.iter().filter(|row| is_member(row.workload));
            let least = members().map(Row::lead).fold(f64::MAX, f64::min);
            println!("{name:>14} {:5.2}x by geometric mean, and {least:.2}x at the least", mean_lead(members()));
        }
        println!();
    }
    print_requests(entries);
}

/// A repeated request should take at most 1.5 times the compiled run, plus 100 ns.
fn print_requests(entries: &[Entry]) {
    println!("| {OURS}, ns | Warm | Cold | Request | Bound | Request over bound |\n|---|{}", "--:|".repeat(5));
    let [warm, cold, requests] = [Mode::Warm, Mode::Cold, Mode::Request].map(|mode| rows(entries, mode));
    let mut over = 0;
    for ((warm, cold), request) in warm.iter().zip(&cold).zip(&requests) {
        let (name, warm, cold, request) = (warm.workload.name, warm.ours, cold.ours, request.ours);
        let bound = 1.5 * warm + 100.0;
        over += usize::from(request > bound);
        println!("| {name} | {warm:.0} | {cold:.0} | {request:.0} | {bound:.0} | {:.2} |", request / bound);
    }
    println!("\nThe bound is 1.5 times warm, plus 100 ns. {over} of {} requests are over it.", requests.len());
}

/// Bars of the lead over the fastest peer, warm beside cold.
pub fn chart(entries: &[Entry]) -> String {
    const UNIT: f64 = 64.0;
    const LONGEST: f64 = 3.2;
    const ROW_HEIGHT: usize = 22;
    let bottom = 42 + ROW_HEIGHT * rows(entries, Mode::Warm).len();
    let (height, legend) = (bottom + 32, bottom + 18);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" font-family="sans-serif" font-size="13">"#,
    );
    writeln!(svg, "\n<rect width=\"900\" height=\"{height}\" fill=\"white\"/>").unwrap();
    for (left, mode) in [(120.0, Mode::Warm), (570.0, Mode::Cold)] {
        let rows = rows(entries, mode);
        let title = format!("{mode:?}: {:.2}x the fastest peer, by geometric mean", mean_lead(rows.iter()));
        writeln!(svg, r#"<text x="{}" y="24" font-weight="bold">{title}</text>"#, left - 100.0).unwrap();
        for (row, top) in rows.iter().zip((42..).step_by(ROW_HEIGHT)) {
            let (width, fill) = (row.lead().min(LONGEST) * UNIT, if row.lead() >= 1.0 { "#2a7f62" } else { "#c8553d" });
            let (name, y) = (row.workload.name, top + 13);
            let label = format!("{:.2}x {}", row.lead(), row.fastest_peer().engine);
            writeln!(svg, r#"<text x="{}" y="{y}" text-anchor="end">{name}</text>"#, left - 8.0).unwrap();
            writeln!(svg, r#"<rect x="{left}" y="{top}" width="{width:.0}" height="16" fill="{fill}"/>"#).unwrap();
            writeln!(svg, r#"<text x="{:.0}" y="{y}">{label}</text>"#, left + width.max(UNIT) + 6.0).unwrap();
        }
        let level = left + UNIT;
        writeln!(svg, r#"<path d="M{level} 36V{bottom}" stroke="black" stroke-dasharray="3"/>"#).unwrap();
        writeln!(svg, r#"<text x="{level}" y="{legend}" text-anchor="middle">level</text>"#).unwrap();
    }
    svg + "</svg>\n"
}
