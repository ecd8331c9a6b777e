//! Layouts for `strftime` and `strptime`, and the other texts that are read as times or dice.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    for code in [
        "datetime.datetime.strptime(vars['y'], vars['x']).strftime(vars['z'])",
        "datetime.datetime.strptime(datetime.datetime(9999, 12, 31).strftime(vars['x']), vars['x'])",
        "legacy_timediff(vars['x'], vars['y']), legacy_time_utc(vars['z'], vars['x']), legacy_roll(vars['x'])",
        "datetime.date.fromtimestamp(float(vars['x']))",
    ] {
        hognose_fuzz::check(&hognose_fuzz::run_on(code, input), code);
    }
});
