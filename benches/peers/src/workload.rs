//! The basic workloads in a form that each peer can be given.

pub use crate::suite::Workload;

/// A piece of a template. Comments are gone, and a variable that the template sets is a local.
pub enum Part {
    Text(String),
    Variable {
        path: Vec<&'static str>,
        is_number: bool,
    },
    Upper(&'static str),
    Set(&'static str, &'static str),
    Local(&'static str),
    /// One text or the other, by whether `stats.trust[0]` is at least 30.
    ByTrust(&'static str, &'static str),
}

impl Workload {
    /// The body of a function of `v` in this language, if the workload brings its own.
    pub fn translation(&self, language: &str) -> Option<&'static str> {
        self.everyday?[language].as_str()
    }

    pub fn parts(&'static self) -> Vec<Part> {
        let tag = regex::Regex::new(
            r"\{#.*?#\}|\{% set (\w+) = '(\w+)' %\}|\{\{ (?:'(.*?)' if stats.trust\[0\] >= 30 else '(.*?)'|(\w+)\|upper|([\w.]+)) \}\}",
        );
        let (source, mut parts, mut done) = (self.jinja.strip_suffix('\n').unwrap_or(&self.jinja), Vec::new(), 0);
        for found in tag.unwrap().captures_iter(source) {
            parts.push(Part::Text(source[done..found.get_match().start()].into()));
            done = found.get_match().end();
            parts.push(match [1, 2, 3, 4, 5, 6].map(|group| found.get(group).map(|text| text.as_str())) {
                [Some(name), Some(text), ..] => Part::Set(name, text),
                [_, _, Some(high), Some(low), ..] => Part::ByTrust(high, low),
                [.., Some(name), _] => Part::Upper(name),
                [.., Some(path)] => match self.variables.pointer(&format!("/{}", path.replace('.', "/"))) {
                    Some(value) => Part::Variable { path: path.split('.').collect(), is_number: value.is_number() },
                    None => Part::Local(path),
                },
                _ => continue,
            });
        }
        parts.push(Part::Text(source[done..].into()));
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        parts
    }

    /// The template's assignments, and an expression for each piece, in the syntax that Python and Starlark share.
    pub fn python_pieces(&'static self) -> (String, Vec<String>) {
        let (mut assignments, mut pieces) = (String::new(), Vec::new());
        for part in self.parts() {
            pieces.push(match part {
                Part::Set(name, text) => {
                    assignments += &format!("{name} = '{text}'\n");
                    continue;
                }
                Part::Text(text) => quoted(&text),
                Part::Variable { path, .. } => format!("v['{}']", path.join("']['")),
                Part::Upper(name) => format!("v['{name}'].upper()"),
                Part::Local(name) => name.into(),
                Part::ByTrust(high, low) => format!("('{high}' if v['stats']['trust'][0] >= 30 else '{low}')"),
            });
        }
        (assignments, pieces)
    }
}

/// A string literal that every peer reads.
pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

/// The body of a function of `v`, for the workloads that Python and Starlark write alike.
pub fn python_body(name: &str) -> Option<&'static str> {
    Some(match name {
        "arith" => "return str((v['hp'] * 100 // v['max_hp'] + v['level'] * 3 - 7) % 50)",
        "condition" => "return str(v['hp'] < v['max_hp'] / 2 and v['level'] >= 5 and v['mood'] != 'calm')",
        "path" => "return 'close' if v['stats']['trust'][0] >= 30 else 'distant'",
        "builtins" => "return str(max(v['stats']['dice']) + sum(v['stats']['dice']) + len(v['mood']) + int(v['gold']))",
        "statements" => {
            "hp = v['hp'] - 15\nif hp <= 0:\n    state = 'down'\nelif hp < 30:\n    state = 'hurt'\nelse:\n    state = 'fine'\n\
             writes['state'] = state\nreturn state + ':' + str(hp)"
        }
        "keywords" => {
            "h = v['chat_history_text']\nreturn 'true' if 'smuggler' in h or 'tariff' in h or 'lighthouse' in h else 'false'"
        }
        _ => return None,
    })
}

pub fn python_function(body: &str) -> String {
    format!("def run(v, writes):\n    {}\n", body.replace('\n', "\n    "))
}
