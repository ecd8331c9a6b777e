//! Requests that ask for far too much, for the tests and for the `limits` benchmark.

use serde_json::json;

/// Code, where `N` stands for a count that only just fits the memory limit, and `D` for a list of 2^60 shared nodes.
const CODE: &str = r"
9 ** 9 ** 9
1 << 10 ** 12
x = 3 ** 600000; x * x
x = 3 ** 600000; y = 7 ** 180000; [x // y, x % y, x // y, x % y] * 9
round(3 ** 600000, -140000) % 7
sum([3 ** 600000] * 10 ** 5) % 7
sorted([3 ** 600000, 3 ** 600000 + 1] * 10 ** 5) and 1
f'{2 ** 10 ** 6}'
len('%x' * 10 ** 5 % ((2 ** 10 ** 6,) * 10 ** 5))
len(str([10 ** 4000] * 10 ** 6))
int('9' * N)
int('f' * N, 16)
float('1' * N)
float('１' * (N // 3))
random.randint(0, 2 ** 2 ** 20)
'a' * 10 ** 12
len('a' * N + 'b')
'\0' * N
[0] * 10 ** 10
len([0] * (N // 16) + [1])
sum([[0] * 1000] * 10 ** 5, [])
f'{1:9999999999}'
len(f'{1:0{N},}')
'%.999999999f' % 1.5
len('%.1000e' * 10 ** 6 % ((5e-324,) * 10 ** 6))
len(datetime.datetime.now().strftime('%c' * (N // 2)))
datetime.datetime.strptime('1' * 9, ' x' * (N // 32))
len(legacy_upper('ﬃ' * (N // 3)))
len(legacy_lower('ΑΣ ' * (N // 5)))
len(legacy_reverse('港' * (N // 3)))
len(str(['\u200b' * (N // 3)]))
legacy_addvar('a', ' ' * N)
legacy_roll('9' * N + 'd6')
'a' * 9999 + 'b' + 'a' in 'a' * N
len(sorted('ba' * (N // 128), key=str))
x = [0] * (N // 16); random.shuffle(x)
max(['a' * 10 ** 6, 'a' * 10 ** 6] * 10 ** 5, key=legacy_upper)
D; result = a
D; result = a == b
D; result = a < b
D; result = [a] in [[b]] * 9
D; result = {t: 1}
D; setvar('x', a)
D; l = vars['l']; l += [a]
a = []; a += [a]; b = []; b += [b]; result = a == b
s = 'a' * 10 ** 6; setvar('x', [s] * 10 ** 6)
setvar('a[9999999999]', 1)
setvar('a[' + str(N // 64) + ']', 1); setvar('a', 0)
setvar('a.' * (N // 64), 1)
sorted([''] * 10 ** 6, key=getvar) and 1
re.sub('', 'x' * 10 ** 6, 'y' * 10 ** 6)
len(re.sub('a', r'\g<0>' * (N // 64), 'aaaa'))
len(re.findall('', 'a' * N))
re.match('(a+)+$', 'a' * (N // 8) + 'b')
re.match('(?:a|b)*c', 'a' * N)
re.search('(?=[ab]*z)a', 'a' * 10 ** 6)
re.match(r'(a*)*\1b', 'a' * 99)
re.search('[ab]*a[ab]{1000}[^ab]', 'ab' * 10 ** 6)
re.match('((a{1000}b){1000}){1000}', '')
re.match('(?:){4000000000}', '')
re.match('(' * 10 ** 5, '')
re.match('(?i)' + '[a-\U0010ffff]' * 10 ** 5, '')
len(re.findall('(a)?' * 10 ** 4, 'b' * 10 ** 6))
re.match('a|' * (N // 256), '')
len(re.sub('.', str, 'a' * (N // 8)))
";

/// `room` is the memory limit, and `size` about the longest request, in bytes.
pub fn requests(room: usize, size: usize) -> impl Iterator<Item = String> {
    let shared = format!("a = [1]; b = [1]; t = (1,){}", "; a = [a, a]; b = [b, b]; t = (t, t)".repeat(60));
    let from_line = move |line: &str| line.replace("D;", &format!("{shared};")).replace('N', &(room / 3).to_string());
    let code = |code: String| json!({"code": code, "variables": {"l": [1]}}).to_string();
    let written = CODE.trim().lines().map(from_line).map(code);
    written.chain((0..).map_while(move |number| generated(number, size)))
}

fn generated(number: usize, size: usize) -> Option<String> {
    let filled = |piece: &str| piece.repeat(size / piece.len());
    let source = |piece: &str| piece.repeat(size.min(1_000_000) / piece.len());
    let code = |code: String| json!({"code": code}).to_string();
    let in_dialect = |dialect: &str, text: String, description: &str| {
        json!({"dialect": dialect, "text": text, "variables": {"character_description": description, "l": [1]}})
            .to_string()
    };
    let text = |template, description: &str| in_dialect("smarttavern", template, description);
    let silly = |template, description: &str| in_dialect("sillytavern", template, description);
    let standard = |template, description: &str| in_dialect("standard", template, description);
    Some(match number {
        0 => code(source("(")),
        1 => code(source("-") + "1"),
        2 => code(source("1+") + "1"),
        3 => code(source("1,") + "import"),
        4 => code("a".to_owned() + &source(".day")),
        5 => code("f'{".repeat(90) + "'" + &source("a") + "'" + &"=}'".repeat(90)),
        6 => code("a = []\n".to_owned() + &source("a = [a]\n") + "result = a"),
        7 => code(source("e\u{301}")),
        8 => code(filled("x")),
        9 => text("{{description}}".into(), "{{description}}{{description}}"),
        10 => text("{{description}}".into(), &("{{description}}".repeat(2) + &"x".repeat(10_000))),
        11 => text(filled("{{"), ""),
        12 => text(filled("{<"), ""),
        13 => text("{{a".repeat(size / 5) + &"}}".repeat(size / 5), ""),
        14 => text("{{upper:a".repeat(size / 11) + &"}}".repeat(size / 11), ""),
        15 => text(filled("{{python:1/0}}"), ""),
        16 => text("{{setvar:a:x}}".to_owned() + &"{{addvar::a::{{getvar:a}}}}".repeat(99), ""),
        17 => text(format!("{{{{keywords:{}}}}}", filled("(")), ""),
        18 => json!({"text": format!("{{{{keywords:{}z}}}}", source("ab,")), "variables": {"chat_history_text": filled("a")}}).to_string(),
        19 => json!({"dialect": "smarttavern", "text": source("{{user}}"), "policy": {"error_token": source("{name}")}}).to_string(),
        20 => json!({"texts": vec![""; size / 8], "variables": {"a": source("x")}}).to_string(),
        21 => json!({"texts": vec!["{{setvar:a:1}}"; size / 20]}).to_string(),
        22 => format!(r#"{{"dialect": "smarttavern", "messages": [{}{{}}]}}"#, filled(r#"{"content":"<<roll>>"},"#)),
        23 => format!(r#"{{"text": "", "verbatim_roles": [{}""]}}"#, filled(r#""","#)),
        24 => format!(r#"{{"code": "", "variables": {{"a": {}}}}}"#, filled("[")),
        25 => format!(r#"{{"code": "", "variables": {{"a": [{}0]}}}}"#, filled("[[[[0]]]],")),
        26 => format!(r#"{{"code": "getvar('')", "variables": {{"a": [{}0]}}}}"#, filled("0,")),
        27 => format!(r#"{{"code": "", "id": {}}}"#, filled("9")),
        28 => silly("{{space::99999999999}}".into(), ""),
        29 => silly("{{roll:99999999999d6}}".into(), ""),
        30 => silly(format!("{{{{roll:9999999d{}}}}}", "9".repeat(4000)), ""),
        31 => silly("{{if 1}}".repeat(size / 16) + &"{{/if}}".repeat(size / 16), ""),
        32 => silly(filled("{{if 1}}") + "{{/a}}", ""),
        33 => silly("{{a ".repeat(size / 6) + &"}}".repeat(size / 6), ""),
        34 => silly(filled("{{ "), ""),
        35 => silly(filled("<user>"), ""),
        36 => silly(format!("{{{{random{}}}}}", filled("::")), ""),
        37 => silly("{{description}}".into(), &("{{description}}".repeat(2) + &"x".repeat(10_000))),
        38 => silly("{{.a = 1}}".to_owned() + &"{{.a = {{.a}}x{{.a}}}}".repeat(99), ""),
        39 => silly("{{.a = []}}".to_owned() + &source("{{.a += x}}"), ""),
        40 => silly("{{trim}} a".repeat(199) + &filled("\n ") + "a" + &"{{/trim}}".repeat(199), ""),
        41 => silly(format!("{{{{datetimeformat::{}}}}}", filled("LLLL")), ""),
        42 => silly(source("{{.a = 1}}{{deletevar::a}}{{python:getvar('')}}"), ""),
        43 => silly(source("{{getvar::character_description}}"), &filled("1")),
        44 => standard(filled("{{l}}"), ""),
        45 => standard(filled("{{date}}"), ""),
        46 => standard(filled("{{l[0] + 1}}"), ""),
        47 => standard(filled("{"), ""),
        48 => standard(filled("{% "), ""),
        49 => standard(filled("{{//"), ""),
        50 => standard("{{#raw}}".to_owned() + &filled("{{ "), ""),
        51 => standard(format!("{{{{{}}}}}", filled("(")), ""),
        52 => standard(format!("{{{{{}}}}}", filled("a.")), ""),
        53 => standard(format!("{{{{random:{}}}}}", filled(",")), ""),
        54 => standard("{{upper:".repeat(199) + &filled("a") + &"}}".repeat(199), ""),
        55 => standard("{{#each a in [0] * 9}}".repeat(199) + "{{l}}" + &"{{/each}}".repeat(199), ""),
        56 => standard("{{#each a in [0] * 9999}}".repeat(3) + "{{description}}" + &"{{/each}}".repeat(3), &source("x")),
        57 => standard("{{#each a in [0] * 9999}}".repeat(3) + "{{setvar:b:{{[a]}}}}" + &"{{/each}}".repeat(3), ""),
        58 => standard("{{#each a in [0] * 9999}}{{description}}{{/each}}".into(), &filled("{{ ")),
        59 => standard("{{setvar:a:x}}{{#each n in [0] * 99}}{{setvar:a:{{a}}{{a}}}}{{/each}}".into(), ""),
        _ => return None,
    })
}
