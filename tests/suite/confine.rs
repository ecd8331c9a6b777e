//! The confined process. Whatever tries a limit stops by itself, so it is harmless if the limit fails.

use std::fs;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use hognose::confine::{Execution, Global, Sandbox};
use hognose::{Cancel, ErrorKind};
use tempfile::tempdir;

use crate::json;

/// Says so, past the harness's capture, if the test cannot run. With `REQUIRE_SANDBOX` set, that is a failure.
pub fn is_skipped() -> bool {
    static REASON: LazyLock<Option<hognose::Error>> =
        LazyLock::new(|| Sandbox::builder().build().and_then(|sandbox| sandbox.execute_python_code("", None)).err());
    if let Some(reason) = &*REASON {
        assert!(std::env::var_os("REQUIRE_SANDBOX").is_none(), "{reason}");
        let line = format!("skipped {}: {}\n", std::thread::current().name().unwrap(), reason.message());
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    REASON.is_some()
}

pub fn sandbox() -> Sandbox {
    Sandbox::builder().build().unwrap()
}

pub fn python(sandbox: &Sandbox, code: &str) -> Execution {
    sandbox.execute_python_code(code, None).unwrap()
}

pub fn shell(sandbox: &Sandbox, command: &str) -> Execution {
    sandbox.execute_shell_command(command, None).unwrap()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// Whether any process has this among its arguments.
pub fn is_running(argument: &str) -> bool {
    let arguments =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    arguments.into_iter().any(|line| line.split(|&byte| byte == 0).any(|word| word == argument.as_bytes()))
}

#[test]
fn output_and_status_come_back() {
    if is_skipped() {
        return;
    }
    let sandbox = sandbox();
    let execution =
        python(&sandbox, "import os, sys\nprint('港', repr(sys.stdin.read()))\nos.write(2, b'\\xff')\nsys.exit(3)");
    assert_eq!(execution.to_string(), "<returncode>3</returncode><stdout>港 ''\n</stdout><stderr>\u{fffd}</stderr>");
    assert_eq!(shell(&sandbox, "echo 'n = 7' > helper.py; echo a > /dev/stderr; kill -9 $$").returncode, 137);
    assert_eq!(python(&sandbox, &format!("import helper; print(helper.n) # {}", "x".repeat(500_000))).stdout, b"7\n");
    let workspace = sandbox.workspace().to_owned();
    shell(&sandbox, "mkdir -p a/b; chmod 0 a/b a");
    drop(sandbox);
    assert!(!workspace.exists());
}

#[test]
fn the_hosts_files_network_and_environment_are_out_of_reach() {
    if is_skipped() {
        return;
    }
    let (outside, listener) = (tempdir().unwrap(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [secret, data, workspace] = ["secret", "tables", "workspace"].map(|name| outside.path().join(name));
    fs::write(&secret, "secret")
        .and_then(|()| fs::create_dir(&data))
        .and_then(|()| fs::write(data.join("a.csv"), "1,2"))
        .unwrap();
    let sandbox = Sandbox::builder().data(&data).workspace(&workspace).build().unwrap();
    let connect =
        format!("import socket; socket.create_connection(('127.0.0.1', {}), 5)", listener.local_addr().unwrap().port());
    for (code, error) in [
        (format!("open({secret:?})"), "FileNotFoundError"),
        ("open('../secret')".into(), "FileNotFoundError"),
        ("open('data/x.csv', 'w')".into(), "Read-only"),
        ("import os; open(os.__file__ + '.new', 'w')".into(), "Read-only"),
        ("import os; os.environ['CARGO_MANIFEST_DIR']".into(), "KeyError"),
        (connect, "ConnectionRefusedError"),
    ] {
        assert!(text(&python(&sandbox, &code).stderr).contains(error), "{code}");
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
    assert_eq!(
        [shell(&sandbox, "cp data/a.csv b.csv").returncode, shell(&sandbox, "chmod +x b.csv").returncode],
        [0, 0]
    );
    assert_eq!(fs::read(workspace.join("b.csv")).unwrap(), b"1,2");
}

#[test]
fn a_timeout_or_a_cancel_kills_the_tree_and_keeps_the_output() {
    if is_skipped() {
        return;
    }
    let (sandbox, marker) = (sandbox(), format!("20.{}", std::process::id()));
    let command = format!("echo begun; trap '' TERM; setsid sleep {marker} >&- 2>&- & sleep {marker}; echo late");
    let execution = sandbox.execute_shell_command(&command, Some(Duration::from_secs(1))).unwrap();
    assert_eq!((execution.returncode, execution.timed_out, &*execution.stdout), (-1, true, &b"begun\n"[..]));
    assert!(text(&execution.stderr).starts_with("TimeoutError") && !is_running(&marker));

    let watched = marker.clone();
    let cancelled =
        sandbox.cancel_on(&Cancel::when(move || is_running(&watched))).execute_shell_command(&command, None);
    assert!(cancelled.unwrap_err().kind() == ErrorKind::Cancelled && !is_running(&marker));
    assert!(shell(&sandbox, &format!("sleep {marker} &")).returncode == 0 && !is_running(&marker));
}

#[test]
fn the_user_and_localhost_have_names() {
    if is_skipped() {
        return;
    }
    assert_eq!(shell(&sandbox(), "whoami; id -gn").stdout, b"sandbox\nsandbox\n");
    let code = "import socket\nserver = socket.create_server(('localhost', 0))\nsocket.create_connection(('localhost', server.getsockname()[1]))";
    assert_eq!(python(&sandbox(), code).returncode, 0);
    let fetch = python(&sandbox(), "import socket; socket.gethostbyname('name.invalid')");
    assert!(text(&fetch.stderr).contains("there is no network here"), "{fetch}");
}

#[test]
fn a_session_keeps_its_globals_until_it_is_restarted() {
    if is_skipped() {
        return;
    }
    let mut session = sandbox().session().prelude("import math as m").modules(["json", "datetime", "os.path"]);
    let mut run = |code| session.run(code, None).unwrap();
    assert_eq!(run("import json, datetime\nfrom os import path\na = {'b': (1, m.nan, datetime.datetime.strptime('2024', '%Y'))}").returncode, 0);
    assert_eq!(text(&run("print('first'); 'la' + 'st'").stdout), "first\n'last'\n");
    for code in ["print(1)\nimport socket", "__import__('socket')", "from os import system"] {
        let refused = run(code);
        assert!(
            refused.stdout.is_empty() && text(&refused.stderr).contains("the allowed modules are: json"),
            "{refused}"
        );
    }
    assert_eq!([run("1 / 0").returncode, run("1 +").returncode, run("raise SystemExit(4)").returncode], [1, 1, 4]);
    assert_eq!(
        session.get_global("a").unwrap(),
        Some(Global::Data(json(r#"{"b": [1, null, "2024-01-01T00:00:00"]}"#)))
    );
    assert_eq!(
        (session.get_global("nope").unwrap(), session.get_global("m").unwrap_err().kind()),
        (None, ErrorKind::Type)
    );

    let late = session.run("print('so far'); sum(range(2 * 10 ** 9))", Some(Duration::from_secs(1))).unwrap();
    assert!(late.returncode == -1 && late.stdout == b"so far\n" && text(&late.stderr).contains("restarted"), "{late}");
    assert_eq!(
        (session.get_global("a").unwrap(), text(&session.run("m.floor(2.5)", None).unwrap().stdout)),
        (None, "2\n".into())
    );
}

#[test]
fn a_session_survives_its_process_and_the_thread_that_started_it() {
    if is_skipped() {
        return;
    }
    let mut session = sandbox().session();
    std::thread::scope(|scope| scope.spawn(|| session.run("import os; a = 1", None).unwrap()).join().unwrap());
    assert_eq!(session.run("a", None).unwrap().stdout, b"1\n");
    for code in ["os._exit(1)", "import os; os.write(4, b'not JSON\\n')"] {
        let execution = session.run(code, None).unwrap();
        assert!(execution.returncode == 1 && text(&execution.stderr).contains("restarted"), "{execution}");
    }
    assert!(sandbox().session().prelude("import nowhere").run("1", None).unwrap_err().message().contains("nowhere"));
}

#[test]
fn whatever_a_cell_does_to_the_streams_it_and_later_cells_print() {
    if is_skipped() {
        return;
    }
    let mut session = sandbox().session().prelude("import codecs, io, os, sys");
    for change in [
        "sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')",
        "sys.stdout = io.TextIOWrapper(sys.stdout.buffer); sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
        "sys.stdout = io.TextIOWrapper(sys.stdout.detach())",
        "sys.stdout = codecs.getwriter('utf-8')(sys.stdout.buffer)",
        "sys.stdout = os.fdopen(sys.stdout.fileno(), 'w')",
        "sys.stdout = open('/dev/stdout', 'w')",
        "sys.stdout.reconfigure(write_through=False)",
        "sys.stdout.close()",
    ] {
        for _ in 0..2 {
            let changed = session.run(&format!("{change}; print('a'); 'b'"), None).unwrap();
            assert_eq!((text(&changed.stdout), text(&changed.stderr)), ("a\n'b'\n".into(), String::new()), "{change}");
            assert_eq!(session.run("print('c')", None).unwrap().stdout, b"c\n", "{change}");
        }
    }
    for harm in
        ["exit()", "os.close(0); os.close(1); os.close(2)", "sys.stdout = sys.stderr = io.StringIO()", "del sys.stdout"]
    {
        assert_eq!(session.run(harm, None).unwrap().returncode, 0, "{harm}");
        let next = session.run("print('c'); input()", None).unwrap();
        assert!(next.stdout == b"c\n" && text(&next.stderr).contains("EOFError"), "{harm}: {next}");
    }
    let hidden = session.run("sys.stderr = io.StringIO(); 1 / 0", None).unwrap();
    assert!(text(&hidden.stderr).contains("ZeroDivisionError"), "{hidden}");
}

#[test]
fn a_call_that_is_cancelled_before_it_begins_leaves_the_session_alone() {
    if is_skipped() {
        return;
    }
    let mut session = sandbox().session();
    session.run("a = 1", None).unwrap();
    session.cancel_on(&Cancel::when(|| true));
    assert_eq!(session.run("a = 2", None).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(session.get_global("a").unwrap_err().kind(), ErrorKind::Cancelled);
    session.cancel_on(&Cancel::new());
    assert_eq!(
        session.run("a", None).unwrap().to_string(),
        "<returncode>0</returncode><stdout>1\n</stdout><stderr></stderr>"
    );
}

#[test]
fn the_trusted_side_follows_no_link_from_the_workspace() {
    if is_skipped() {
        return;
    }
    let outside = tempdir().unwrap();
    let workspace = outside.path().join("workspace");
    let builder = Sandbox::builder().workspace(&workspace);
    let sandbox = builder.clone().build().unwrap();
    shell(&sandbox, "ln -s .. out; ln -s .. data; mkdir -p a/b");
    let refusals = [
        sandbox.session().save_figure("figure", workspace.join("out/figure.png")).unwrap_err(),
        builder.clone().audit_log(workspace.join("out/audit")).build().unwrap_err(),
        builder.clone().data(workspace.join("out")).build().unwrap_err(),
        builder.clone().data(workspace.join("a/b")).build().unwrap_err(),
        builder.clone().python(workspace.join("out/bin/python")).build().unwrap_err(),
        builder.clone().data(outside.path()).build().unwrap().execute_shell_command("", None).unwrap_err(),
    ];
    assert!(refusals.iter().all(|refusal| refusal.message().contains("workspace")), "{refusals:?}");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);
    fs::remove_file(workspace.join("data")).unwrap();
    assert!(
        text(&shell(&builder.data(workspace.join("a")).build().unwrap(), "touch a/x").stderr).contains("Read-only")
    );
}

#[test]
fn the_audit_log_has_a_hash_and_no_code() {
    if is_skipped() {
        return;
    }
    let folder = tempdir().unwrap();
    let sandbox = Sandbox::builder().audit_log(folder.path().join("audit")).build().unwrap();
    shell(&sandbox, "abc");
    python(&sandbox, "print('hidden')");
    let log = fs::read_to_string(folder.path().join("audit")).unwrap();
    let lines: Vec<serde_json::Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines[0]["code_sha256"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert!(
        lines[0]["outcome"] == "error"
            && lines[1]["outcome"] == "ok"
            && lines[1]["output_bytes"] == 7
            && !log.contains("hidden")
    );
}
