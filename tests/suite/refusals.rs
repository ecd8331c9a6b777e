//! What an author is told about each construct that is refused.

use std::fmt::Write;

use hognose::Engine;

fn messages(sources: &str) -> String {
    let mut shown = String::new();
    for source in sources.trim().lines().map(|line| line.trim().replace('↵', "\n")) {
        let error = Engine::new().compile(&source).expect_err(&source);
        for (number, line) in source.split('\n').enumerate() {
            writeln!(shown, "{line}").unwrap();
            if error.line() == Some(number + 1) {
                let width = source[error.span().unwrap()].lines().next().unwrap_or_default().chars().count().max(1);
                writeln!(shown, "{}{}", " ".repeat(error.column().unwrap() - 1), "^".repeat(width)).unwrap();
            }
        }
        writeln!(shown, "{error}{}\n", error.help().map(|help| format!("\nhelp: {help}")).unwrap_or_default()).unwrap();
    }
    shown
}

#[test]
fn python_outside_the_subset() {
    let shown = messages(
        r"
        import random
        from math import sqrt
        for x in 'ab': y = x
        while 1: x = 1
        break
        continue
        [x for x in 'ab']
        {x: 1 for x in 'ab'}
        sum(x for x in [1])
        sorted('ab', key=lambda x: x)
        def f(): x = 1
        @decorated
        async def f(): x = 1
        class A: x = 1
        with a: x = 1
        try: x = 1
        raise x
        return 1
        yield 1
        await x
        del x
        global x
        nonlocal x
        assert x
        if x: pass
        match x:↵  case 1: y = 1
        match (x):↵  case 1: y = 1
        type A = int
        if (x := 1): y = x
        x in {1, 2}
        vars[1:2]
        'abc'[::-1]
        x[0]
        vars['bag'][0]
        vars['bag'][-1]
        vars['bag'][i]
        getvar('stats')['hp']
        max(*[1, 2])
        a, *b = 1, 2
        max(**{})
        b'a'
        1j
        ...
        '\N{BULLET}'
        '\ud83d'
        __name__
        math.sqrt = 1
        len(vars)
        vars = 1
        vars.get('a')
        print(1)
        open('notes.txt')
        (len or abs)('a')
        math.pi
        datetime.timedelta(1)
        'a'.upper()
        x.append(1)
        ().__class__
        f'{[x for x in y]}'
        ",
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn source_that_is_not_python() {
    let shown = messages(
        r"
        1 +
        (1
        (1]
        1)
        'open
        f'{x'
        f'{}'
        f'a}'
        f'{x!z}'
        a = 1↵  b = 2
        if 1:↵a = 1
        if 1:↵    a = 1↵  b = 2
        if x↵  y = 1
        a = max(1, 2↵b = (3)
        a = max(1, 2↵  b)
        if x = 1: y = 2
        if x: y = 1↵else if z: y = 2
        else: y = 1
        1 if x
        1 = 2
        getvar('a') = 2
        a, b += 1
        max(key=len, 1)
        max(1, key=len, key=abs)
        {'a': 1, 'b'}
        012
        1__0
        a ? b : c
        a && b
        a || b
        !a
        a === b
        len（'a'）
        “a”
        hello world
        '\x4'
        ",
    );
    insta::assert_snapshot!(shown);
}
