//! The limits of a confined process. Whatever tries one stops by itself, so it is harmless if the limit fails.

use std::time::Duration;

use hognose::confine::{Execution, Sandbox};

use crate::confine::{is_skipped, python, sandbox, shell, text};

#[track_caller]
fn assert_ended_by(execution: &Execution, setting: &str) {
    let last = text(&execution.stderr).lines().last().unwrap_or_default().to_owned();
    assert!(execution.returncode != 0 && last.contains(&format!("(the setting {setting})")), "{execution}");
}

#[test]
fn each_limit_names_its_setting() {
    if is_skipped() {
        return;
    }
    let sandbox = sandbox();
    let too_much = python(&sandbox, "bytes(2 * 10 ** 9)");
    assert!(text(&too_much.stderr).contains("\nMemoryError\n"));
    assert_ended_by(&too_much, "memory_mb");
    assert_ended_by(&sandbox.session().run("bytes(2 * 10 ** 9)", None).unwrap(), "memory_mb");
    let children = "import subprocess\nall = []\ntry:\n  while len(all) < 200: all.append(subprocess.Popen(['sleep', '20']))\nfinally: print(len(all))";
    let crowd = python(&sandbox, children);
    assert_eq!(text(&crowd.stdout), "63\n");
    assert_ended_by(&crowd, "processes");
    assert_ended_by(&python(&sandbox, "open('big', 'wb').truncate(10 ** 8)"), "file_mb");
    assert_ended_by(&shell(&sandbox, "truncate -s 100M big"), "file_mb");
    assert_ended_by(&shell(&sandbox, "for n in 1 2; do head -c 40000000 /dev/zero > /tmp/$n; done"), "file_mb");
    assert_ended_by(&sandbox.execute_shell_command("sleep 20", Some(Duration::from_millis(200))).unwrap(), "timeout");
}

#[test]
fn address_space_that_is_only_reserved_is_free() {
    if is_skipped() {
        return;
    }
    assert_eq!(python(&sandbox(), "import mmap; mmap.mmap(-1, 1 << 33, mmap.MAP_PRIVATE, 0)").returncode, 0);
}

#[test]
fn cut_output_keeps_its_start_and_its_end() {
    if is_skipped() {
        return;
    }
    let flood = python(&sandbox(), "print('first')\nfor _ in range(100): print('x' * 10 ** 6)\nprint('last')");
    assert_eq!((flood.returncode, flood.truncated, flood.stdout.len()), (0, true, 1 << 20));
    assert!(flood.stdout.starts_with(b"first\n") && flood.stdout.ends_with(b"last\n"));
    let sandbox = Sandbox::builder().output_bytes(1000).build().unwrap();
    let failed = python(&sandbox, "import sys; sys.stderr.write('港' * 9999); 1 / 0");
    assert!(str::from_utf8(&failed.stderr).unwrap().contains("ZeroDivisionError"));
    assert_ended_by(&failed, "output_bytes");
}

#[test]
fn the_workspace_is_held_to_its_size_however_it_is_filled() {
    if is_skipped() {
        return;
    }
    let limited = || Sandbox::builder().workspace_mb(4).build().unwrap();
    let fill = "for n in range(12): open(f'{n}', 'wb').write(b'x' * 10 ** 6)";
    for code in [
        fill,
        "for n in range(3000): open(f'{n}', 'w')",
        "import tempfile, time\nfiles = [tempfile.TemporaryFile(dir='.') for _ in range(12)]\nfor file in files: file.write(b'x' * 10 ** 6)\ntime.sleep(20)",
        "import os\nfor n in range(3): os.posix_fallocate(os.open(f'{n}', os.O_CREAT | os.O_RDWR), 0, 4 << 20)",
    ] {
        assert_ended_by(&python(&limited(), code), "workspace_mb");
    }
    let sandbox = limited();
    std::fs::write(sandbox.workspace().join("the host's"), vec![0; 8 << 20]).unwrap();
    assert_eq!(shell(&sandbox, "head -c 3000000 /dev/zero > a; ln a b; ln -s /usr c").returncode, 0);
    assert_ended_by(&shell(&sandbox, "cp a d"), "workspace_mb");
    assert_eq!(shell(&sandbox, "sleep 0.1; rm a b d").returncode, 0);
}

#[test]
fn no_run_gets_a_fresh_allowance() {
    if is_skipped() {
        return;
    }
    let deep = "import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')";
    for (hide, limit_mb) in [("", 16), (deep, 28), ("import os; os.makedirs('shut/in'); os.chmod('shut', 0)", 16)] {
        // The estimate for a closed folder is that of the whole file system, so this is one that other tests leave alone.
        let folder = tempfile::tempdir_in("/dev/shm").unwrap();
        let sandbox = Sandbox::builder().workspace(folder.path()).workspace_mb(limit_mb).build().unwrap();
        assert_eq!(python(&sandbox, hide).returncode, 0);
        let write = |n| python(&sandbox, &format!("open('file{n}', 'wb').write(bytes(10 << 20))"));
        assert_eq!(write(0).returncode, 0, "{hide}");
        (1..8).for_each(|n| assert_ended_by(&write(n), "workspace_mb"));
        let size = |n| folder.path().join(format!("file{n}")).metadata().map_or(0, |file| file.len());
        assert!((0..8).map(size).sum::<u64>() <= 20 << 20, "{hide}");
        assert_eq!(shell(&sandbox, "rm file*").returncode, 0);
        assert_eq!(write(0).returncode, 0, "{hide}");
        assert_eq!(shell(&sandbox, "chmod -R u+rwx .; rm -r *").returncode, 0);
    }
}

#[test]
fn a_session_in_a_full_workspace_can_delete_and_then_write() {
    if is_skipped() {
        return;
    }
    let mut session = Sandbox::builder().workspace_mb(1).build().unwrap().session().prelude("import os");
    let mut run = |code| session.run(code, None).unwrap();
    assert!(text(&run("n = open('big', 'wb', 0).write(bytes(3 << 20))").stderr).contains("workspace_mb"));
    assert_ne!(run("open('big', 'ab', 0).write(b'x')").returncode, 0);
    assert_eq!(run("os.remove('big')").returncode, 0);
    assert_eq!(run("open('small', 'wb', 0).write(b'x')").stdout, b"1\n");
}

#[test]
fn a_call_can_only_lower_the_timeout() {
    if is_skipped() {
        return;
    }
    let sandbox = Sandbox::builder().timeout(Duration::from_secs(2)).build().unwrap();
    let longer = Some(Duration::from_secs(60));
    let sleep = "import time; time.sleep(20)";
    for late in [
        sandbox.execute_shell_command("sleep 20", longer),
        sandbox.execute_python_code(sleep, longer),
        sandbox.session().run(sleep, longer),
    ] {
        assert!(text(&late.unwrap().stderr).contains("the time limit of 2 s"));
    }
}

#[test]
fn empty_files_count_in_the_temporary_folders() {
    if is_skipped() {
        return;
    }
    let sandbox = Sandbox::builder().file_mb(1).build().unwrap();
    for folder in ["/tmp", "/dev/shm"] {
        let execution =
            python(&sandbox, &format!("for n in range(300_000): open(f'{folder}/{{n}}', 'w')\nprint('all')"));
        assert_ended_by(&execution, "file_mb");
        assert_eq!(execution.stdout, b"");
    }
}

#[test]
fn a_session_is_watched_between_its_calls() {
    if is_skipped() {
        return;
    }
    let sandbox = Sandbox::builder().workspace_mb(1).build().unwrap();
    let mut session = sandbox.session();
    let script = "until [ -e go ]; do sleep 0.01; done; head -c 3000000 /dev/zero > big; exec sleep 29.5";
    session.run(&format!("import subprocess; child = subprocess.Popen({script:?}, shell=True)"), None).unwrap();
    std::fs::write(sandbox.workspace().join("go"), "").unwrap();
    while !sandbox.workspace().join("big").exists()
        || crate::confine::is_running(script)
        || crate::confine::is_running("29.5")
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    let next = session.run("'child' in globals()", None).unwrap();
    assert!(next.stdout == b"False\n" && text(&next.stderr).contains("workspace_mb"), "{next}");
}

/// Without the filter, each of these succeeds or fails in another way.
#[cfg(target_arch = "x86_64")]
#[test]
fn calls_that_data_work_never_needs_are_refused() {
    if is_skipped() {
        return;
    }
    let code = "import ctypes, errno, multiprocessing
libc = ctypes.CDLL(None, use_errno=True)
for name, number, first in [('mount', 165, 0), ('unshare', 272, 0), ('setns', 308, -1), ('clone', 56, 0x10000200), ('ptrace', 101, 0),
        ('keyctl', 250, 0), ('add_key', 248, 0), ('bpf', 321, 0), ('clone3', 435, 0), ('io_uring_setup', 425, 0)]:
    print(name, libc.syscall(number, first, 0, 0, 0, 0), errno.errorcode.get(ctypes.get_errno()))
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1]))";
    let refused = ["mount", "unshare", "setns", "clone", "ptrace", "keyctl", "add_key", "bpf"]
        .map(|name| format!("{name} -1 EPERM\n"));
    assert_eq!(
        text(&python(&sandbox(), code).stdout),
        refused.concat() + "clone3 -1 ENOSYS\nio_uring_setup -1 ENOSYS\n[1]\n"
    );
}
