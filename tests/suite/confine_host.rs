//! What a confined process gets from the process that starts it, and all the confinement's tests as another user.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};

use tempfile::tempdir;

use crate::confine::{is_skipped, text};

const NOBODY: u32 = 65534;

fn command_path() -> String {
    std::env::var("HOGNOSE").unwrap_or(env!("CARGO_BIN_EXE_hognose").into())
}

/// Runs a script of bash in an empty folder, with the command as `$HOGNOSE`.
fn on_host(script: &str) -> Output {
    let folder = tempdir().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).env("HOGNOSE", command_path()).env_remove("TZ").current_dir(&folder).output().unwrap()
}

#[track_caller]
fn printed(script: &str) -> String {
    let output = on_host(script);
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout)
}

#[test]
fn no_descriptor_of_the_host_is_passed_on() {
    if is_skipped() {
        return;
    }
    let open = "echo secret > file; exec 3<file 4<file 7<file 9<file 10<file 11>>file 77<. 255<file 900<file";
    for descriptor in [3, 4, 7, 9, 10, 255, 900] {
        let output = on_host(&format!("{open}; $HOGNOSE exec --shell 'cat <&{descriptor}'"));
        assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{descriptor}: {output:?}");
    }
    let list = "import os; print([[n for n in range(1024) if os.path.lexists(f'/proc/{p}/fd/{n}') and n > 2] for p in ('self', 1)])";
    assert_eq!(printed(&format!("{open}; $HOGNOSE exec \"{list}\"")), "[[], []]\n");
}

#[test]
fn the_zone_is_the_hosts() {
    if is_skipped() {
        return;
    }
    let show = "date -d @1751371200 +%z";
    let mut settings = vec!["", "TZ=", "TZ=XYZ-5:30", "TZ=Asia/Tokyo", "TZ=:America/New_York"];
    let copy = "cp /usr/share/zoneinfo/Asia/Tokyo zone 2>/dev/null";
    if fs::exists("/usr/share/zoneinfo/Asia/Tokyo").unwrap() {
        settings.extend(["TZ=:$PWD/zone", "TZ=/usr/share/zoneinfo/Asia/Tokyo", "TZDIR=$PWD TZ=zone"]);
    }
    for setting in settings {
        let both = printed(&format!("{copy}; {setting} {show}; {setting} $HOGNOSE exec --shell '{show}'"));
        let (outside, inside) = both.split_at(both.len() / 2);
        assert_eq!(inside, outside, "{setting}");
    }
    assert_eq!(printed("TZ=XYZ-9 $HOGNOSE exec 'import time; print(time.timezone)'"), "-32400\n");
}

#[test]
fn commands_run_in_bash() {
    if is_skipped() {
        return;
    }
    assert_eq!(printed("$HOGNOSE exec --shell 'echo a=7 > f; source f; [[ $a == 7 ]] && echo {1..3}'"), "1 2 3\n");
}

#[test]
fn a_cgroup_that_cannot_be_used_is_an_error() {
    if is_skipped() {
        return;
    }
    let imitation = "touch cgroup.procs; echo memory > cgroup.subtree_control; SANDBOX_CGROUP=$PWD";
    for setting in ["SANDBOX_CGROUP=/nowhere", "SANDBOX_CGROUP=$PWD", imitation] {
        let output = on_host(&format!("{setting} $HOGNOSE exec --shell 'echo ran'"));
        assert!(output.status.code() == Some(125) && output.stdout.is_empty(), "{output:?}");
        assert!(text(&output.stderr).contains("SANDBOX_CGROUP"), "{output:?}");
    }
    assert_eq!(printed("SANDBOX_CGROUP=off $HOGNOSE exec --shell 'echo ran'"), "ran\n");
}

#[test]
fn packages_under_lib64_are_named() {
    let prefix = tempdir().unwrap();
    fs::create_dir_all(prefix.path().join("lib64/python3.12/site-packages/lantern-1.0.dist-info")).unwrap();
    fs::create_dir(prefix.path().join("bin")).unwrap();
    fs::write(prefix.path().join("bin/python3.12"), "").unwrap();
    fs::write(prefix.path().join("pyvenv.cfg"), "include-system-site-packages = false").unwrap();
    let sandbox = hognose::confine::Sandbox::builder().python(prefix.path().join("bin/python3.12")).build().unwrap();
    assert!(sandbox.description().contains("these packages: lantern."), "{}", sandbox.description());
}

/// Root and other users are confined in different ways. Another user may not reach the build, so it gets a copy.
#[test]
fn as_root_all_of_this_is_run_again_as_another_user() {
    if is_skipped() || fs::metadata("/proc/self").unwrap().uid() != 0 {
        return;
    }
    let folder = tempdir().unwrap();
    fs::set_permissions(&folder, PermissionsExt::from_mode(0o755)).unwrap();
    let suite = folder.path().join("suite");
    let command = folder.path().join("hognose");
    // A copy that this process made could still be open in another test's fork, and could then not be run.
    for (from, to) in [(std::env::current_exe().unwrap(), &suite), (command_path().into(), &command)] {
        assert!(Command::new("install").arg(from).arg(to).status().unwrap().success());
    }
    let mut again = Command::new(suite);
    again.args(["confine::", "confine_host::", "confine_limits::"]).uid(NOBODY).gid(NOBODY).current_dir(&folder);
    again.env("HOGNOSE", command).env("HOME", "/nonexistent").env("PATH", "/usr/local/bin:/usr/bin:/bin");
    let output = again.output().unwrap();
    let report = text(&output.stdout) + &text(&output.stderr);
    assert!(output.status.success() && report.contains("no_descriptor_of_the_host_is_passed_on ... ok"), "{report}");
    for line in report.lines().filter(|line| line.starts_with("skipped")) {
        std::io::Write::write_all(&mut std::io::stderr(), format!("as another user, {line}\n").as_bytes()).unwrap();
    }
}
