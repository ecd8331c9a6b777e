//! Each short way against the general one, or against the standard library, over seeded random input.

use hognose::{Engine, Variables};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn eval(code: &str) -> Result<String, String> {
    let engine = Engine::builder().extended(true).build();
    engine.eval(code, &Variables::new()).map_err(|error| error.to_string())
}

/// Floats of every size, and many that are ties, or nearly ties, when rounded to a few places.
fn floats() -> impl Strategy<Value = f64> {
    prop_oneof![
        any::<u64>().prop_map(f64::from_bits).prop_filter("finite", |x| x.is_finite()),
        (any::<i64>(), 0..140).prop_map(|(mantissa, shift)| mantissa as f64 / 2_f64.powi(shift)),
        (-99_999..99_999, 0..12).prop_map(|(mantissa, shift)| f64::from(mantissa) / 2_f64.powi(shift)),
        (-99_999..99_999, -9..18).prop_map(|(digits, exponent)| format!("{digits}5e{exponent}").parse().unwrap()),
        select(&[0.0, -0.0, 1e-4, 9.999999999999999e-5, 1e16, 9999999999999998.0, 5e-324, 4503599627370495.5][..]),
    ]
}

/// Text made of up to `most` of the pieces, which `¦` separates.
fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces.split('¦').collect::<Vec<_>>()), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fixed_precision_and_rounding_are_exact(x in floats(), places in 0..22_usize) {
        let exact = format!("{x:.places$}");
        let rounded: f64 = eval(&format!("round({x:?}, {places})")).unwrap().parse().unwrap();
        prop_assert_eq!(rounded.to_bits(), exact.parse::<f64>().unwrap().to_bits());
        prop_assert_eq!(eval(&format!("f'{{{x:?}:.{places}f}}'")), Ok(exact));
    }

    #[test]
    fn general_precision_drops_only_zeros(x in floats(), digits in 1..18_usize, kind in select(&["g", ""][..])) {
        // `#` keeps the zeros, and always goes the general way.
        let padded = eval(&format!("f'{{{x:?}:#.{digits}{kind}}}'")).unwrap();
        let (mantissa, exponent) = padded.split_at(padded.find('e').unwrap_or(padded.len()));
        let mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
        let point = if kind.is_empty() && exponent.is_empty() && !mantissa.contains('.') { ".0" } else { "" };
        prop_assert_eq!(eval(&format!("f'{{{x:?}:.{digits}{kind}}}'")), Ok(format!("{mantissa}{point}{exponent}")));
    }

    #[test]
    fn a_float_is_written_in_its_shortest_form(x in floats()) {
        let (ours, shortest) = (eval(&format!("{x:?}")).unwrap(), format!("{x:?}"));
        prop_assert_eq!(ours.parse::<f64>().unwrap().to_bits(), x.to_bits());
        // Rust starts to write an exponent where Python does, and spells it differently.
        prop_assert_eq!((ours.find('e'), ours.find('.')), (shortest.find('e'), shortest.find('.')));
        prop_assert!(ours.contains('e') || ours.len() == shortest.len());
    }

    #[test]
    fn a_small_integer_is_read_as_any_other(text in soup(r"0¦1¦999999¦922337203¦-¦+¦ ¦_¦\t¦\x0b¦\x1c¦x", 6)) {
        prop_assert_eq!(eval(&format!("int('{text}')")), eval(&format!("int('{text}', 10)")));
    }

    #[test]
    fn a_small_integer_is_written_as_any_other(n in any::<i64>(), shift in 0..64_u32, width in 1..24_usize) {
        let n: i64 = n >> shift;
        let written = eval(&format!("n = {n}; result = f'{{n:+}} {{n:0{width}d}} {{n:^{width}}} ' + '%-{width}d' % n"));
        prop_assert_eq!(written, Ok(format!("{n:+} {n:0width$} {n:^width$} {n:<width$}")));
        let (sign, size) = (if n < 0 { "-" } else { "" }, n.unsigned_abs());
        let in_bits = eval(&format!("n = {n}; result = f'{{n:b}} {{n:#o}} {{n:#x}} {{n:X}}'"));
        prop_assert_eq!(in_bits, Ok(format!("{sign}{size:b} {sign}{size:#o} {sign}{size:#x} {sign}{size:X}")));
        let grouped = eval(&format!("f'{{{n}:,}}'")).unwrap();
        prop_assert_eq!(grouped.replace(',', ""), n.to_string());
        prop_assert!(grouped.split(',').skip(1).all(|group| group.len() == 3));
    }

    #[test]
    fn a_small_integer_is_rounded_as_any_other(n in prop_oneof![any::<i64>(), -999..999_i64], places in prop_oneof![1..3, 1..21]) {
        prop_assert_eq!(eval(&format!("round({n}, -{places})")), eval(&format!("round({n} + 10 ** 30, -{places}) - 10 ** 30")));
    }

    #[test]
    fn a_literal_format_agrees_with_a_computed_one(
        spec in soup("<¦^¦=¦+¦z¦#¦0¦7¦,¦.2¦.0¦d¦f¦%¦s¦x", 4),
        layout in soup("%s¦%d¦%5.1f¦%r¦%%¦%¦%(¦%*d¦%-4s¦港", 4),
        value in select(&["-42", "True", "-0.004", "2 ** 70", "'ab'", "None", "(1,)", "[1]", "datetime.date(2026, 1, 2)"][..]),
        values in select(&["x", "(x,)", "(x, x)", "()", "(x if x else (x, x))"][..]),
    ) {
        let given = |code: String| eval(&format!("x = {value}; spec = '{spec}'; layout = '{layout}'; result = {code}"));
        prop_assert_eq!(given(format!("f'{{x:{spec}}}'")), given("f'{x:{spec}}'".into()));
        prop_assert_eq!(given(format!("'{layout}' % {values}")), given(format!("layout % {values}")));
    }

    #[test]
    fn short_and_long_texts_are_searched_alike(
        piece in soup("a¦b¦ ¦ab¦港¦湾¦abababab", 24),
        times in select(&[1, 1, 9][..]),
        needle in soup("a¦b¦ ¦港¦abababab", 5).prop_filter("not empty", |needle| !needle.is_empty()),
    ) {
        let text = piece.repeat(times);
        let given = |code: &str| eval(&format!("t = '{text}'; n = '{needle}'; result = {code}")).unwrap();
        let at = text.find(&needle).map_or(-1, |at| text[..at].chars().count() as i64);
        let (length, count) = (text.chars().count(), text.matches(&needle).count());
        prop_assert_eq!(given("len(t), t.find(n), t.count(n), int(n in t)"), format!("({length}, {at}, {count}, {})", count.min(1)));
        prop_assert_eq!(given("t.replace(n, '-')"), text.replace(&needle, "-"));
        prop_assert_eq!(given("'-'.join(t.split(n)) + t.strip()"), text.replace(&needle, "-") + text.trim());
    }

    #[test]
    fn a_list_of_one_type_sorts_as_any_other(numbers in vec(-9..9_i64, 1..40), reverse in 0..2) {
        let texts: Vec<_> = numbers.iter().map(i64::to_string).collect();
        for (items, key) in [(format!("{numbers:?}"), "int"), (format!("{texts:?}"), "str")] {
            let given = |key| eval(&format!("a = {items}; result = sorted(a, reverse={reverse}{key}), min(a{key}), max(a{key})"));
            prop_assert_eq!(given(String::new()), given(format!(", key={key}")));
        }
    }
}

#[test]
fn text_without_case_is_changed_as_any_other() {
    let characters: Vec<_> = ('\u{1f00}'..='\u{ffff}').collect();
    let engine = Engine::builder().extended(true).build();
    // An accented letter sends the same text the general way.
    let program = engine
        .compile(
            "t = vars['t']; result = \
        ('é' + t).upper() == 'É' + t.upper() and ('é ' + t).title() == 'É ' + t.title() \
        and ('é ' + t).lower() == 'é ' + t.lower()",
        )
        .unwrap();
    for run in characters.chunks(8) {
        let text: String = run.iter().flat_map(|&c| [c, 'a', 'B']).collect();
        assert_eq!(program.eval(&Variables::new().with("t", &*text).unwrap()).unwrap(), "True", "{text}");
    }
}

#[test]
fn latin_and_cyrillic_change_case_as_unicode_says() {
    for c in '\u{80}'..'\u{500}' {
        let changed = eval(&format!("t = 'aB{c}'; result = t.upper() + t.lower()"));
        assert_eq!(changed, Ok(format!("AB{}{}", c.to_uppercase(), format!("aB{c}").to_lowercase())));
    }
}

#[test]
fn a_literal_can_be_longer_than_an_instruction_says() {
    for length in [65_535, 65_536] {
        let long = "a".repeat(length);
        assert_eq!(eval(&format!("'<' + '{long}' + '>'")), Ok(format!("<{long}>")));
    }
}
