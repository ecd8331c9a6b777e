//! The command line that confines a process, and the files that it reads.
//!
//! The chain is `sh setsid bwrap sh [setpriv] prlimit sh PROGRAM`. The first `sh` closes what the host left open, joins
//! the cgroup, and opens the files that bubblewrap takes by number. The second is process 1 of the new namespace, so when it ends the kernel ends all
//! the others. The third reports on standard input that every step before it worked.
//!
//! The kernel does not hold root to a process limit. So for root, bubblewrap builds the mounts, which may lead through
//! folders closed to others, and `setpriv` then changes to a user of the workspace's own.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Resource, getegid, geteuid, getrlimit};
use tempfile::TempDir;

use super::cgroup::Cgroup;
use super::mounts::{self, WORKSPACE};
use super::zone;
use crate::agent::confine::interpreter::on_path;
use crate::agent::confine::{Bounds, Folders, Interpreter, Kind, cannot, shell};
use crate::base::error::Result;

const SITE: &str = "/hognose/site";
/// Far above the ids of people and of containers.
const FIRST_USER: u64 = 0x7000_0000;

/// The descriptor on which bubblewrap says what it started. The filters' follow it.
const INFO: usize = 3;

/// Closes every descriptor but the standard three, and goes on only if they are gone. Bubblewrap would pass them on, and
/// only the child can list them without a race against the host's threads. dash cannot close one above 9, and then fails.
const CLOSE_INHERITED: &str = r#"
for link in /proc/self/fd/*; do
    case ${link##*/} in [012]) ;; *) eval "exec ${link##*/}>&-" ;; esac
done
for link in /proc/self/fd/*; do
    case ${link##*/} in [012]) continue ;; [0-9]*) [ -L "$link" ] || continue ;; esac
    echo "the host's open files cannot be closed" >&2
    exit 1
done
"#;
const JOIN_CGROUP: &str = r#"echo 0 >"$1" || { echo "it cannot join a cgroup under SANDBOX_CGROUP" >&2; exit 1; }"#;

const ENVIRONMENT: [(&str, &str); 9] = [
    ("HOME", "/tmp"),
    ("USER", "sandbox"),
    ("LANG", "C.UTF-8"),
    ("PYTHONUTF8", "1"),
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("MPLBACKEND", "Agg"),
    ("ARROW_DEFAULT_MEMORY_POOL", "system"),
    ("TOKENIZERS_PARALLELISM", "false"),
];
/// Each is set to 1. A pool would otherwise take threads, and memory for them, by the number of the host's cores.
const POOL_SIZES: [&str; 14] = [
    "MALLOC_ARENA_MAX",
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "ARROW_IO_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
    "GOMAXPROCS",
];

/// Root in a user namespace that stands for another user is held to limits as that user is.
fn is_real_root() -> bool {
    let map = || std::fs::read_to_string("/proc/self/uid_map").unwrap_or_else(|_| "0 0".into());
    geteuid().is_root() && map().split_whitespace().take(2).eq(["0", "0"])
}

fn system_tool(name: &str) -> Result<PathBuf> {
    let found = ["/usr/bin", "/bin"].into_iter().map(|folder| Path::new(folder).join(name)).find(|path| path.is_file());
    found.ok_or_else(|| cannot("confine a process", format_args!("{name} is missing; install the package util-linux")))
}

/// The limits, lowered to the host's own, which a process cannot raise.
pub(super) fn within_ulimits(bounds: &Bounds) -> Bounds {
    let most = |resource| getrlimit(resource).maximum.unwrap_or(u64::MAX);
    let mut bounds = bounds.clone();
    for (setting, bytes, hosts) in [
        ("memory_mb", &mut bounds.memory_bytes, most(Resource::Data).min(most(Resource::As))),
        ("file_mb", &mut bounds.file_bytes, most(Resource::Fsize)),
    ] {
        if hosts < *bytes {
            *bytes = hosts;
            bounds.lowered_by_host.push(setting);
        }
    }
    let hosts = most(Resource::Nproc).saturating_sub(1);
    bounds.processes = bounds.processes.min(hosts.try_into().unwrap_or(u32::MAX));
    bounds
}

fn filters() -> std::io::Result<Vec<Vec<u8>>> {
    cfg_select! {
        any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")) => {
            super::filter::programs().map_err(std::io::Error::other)
        }
        _ => Ok(Vec::new()),
    }
}

/// The files for one run.
#[derive(Debug)]
pub(super) struct Jail {
    kind: Kind,
    folder: TempDir,
    filters: usize,
    /// Under root, the user that the code runs as.
    user: Option<u64>,
}

impl Jail {
    pub fn new(kind: Kind, code: &str, folders: &Folders) -> Result<Self> {
        let workspace = folders.workspace.metadata().map_err(|cause| cannot("use the workspace", cause))?;
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((workspace.dev(), workspace.ino()));
        let user = is_real_root().then_some(FIRST_USER + hash % (1 << 27));
        Self::write(kind, code, user, folders).map_err(|cause| cannot("start a confined process", cause))
    }

    fn write(kind: Kind, code: &str, user: Option<u64>, folders: &Folders) -> std::io::Result<Self> {
        let (folder, filters) = (TempDir::new_in(&folders.private)?, filters()?);
        let (uid, gid) = (user.unwrap_or(geteuid().as_raw().into()), user.unwrap_or(getegid().as_raw().into()));
        for (name, text) in [
            ("script", code),
            ("sitecustomize.py", include_str!("../sitecustomize.py")),
            ("passwd", &format!("sandbox:x:{uid}:{gid}::/tmp:{}\n", shell::path())),
            ("group", &format!("sandbox:x:{gid}:\n")),
            ("hosts", "127.0.0.1 localhost sandbox\n"),
            ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"),
        ] {
            let path = folder.path().join(name);
            std::fs::write(&path, text)?;
            // Whatever the umask, another user must be able to read it.
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o444))?;
        }
        for (number, filter) in filters.iter().enumerate() {
            std::fs::write(folder.path().join(format!("filter{number}")), filter)?;
        }
        Ok(Self { kind, folder, filters: filters.len(), user })
    }

    /// Leaves the files to the process that this one was forked from.
    pub fn disown(&mut self) {
        self.folder.disable_cleanup(true);
    }

    /// The host's id for process 1 of the namespace, once it is confined.
    pub fn first_process(&self) -> Option<Pid> {
        let info: serde_json::Value = serde_json::from_slice(&std::fs::read(self.file("info")).ok()?).ok()?;
        Pid::from_raw(info["child-pid"].as_i64()?.try_into().ok()?)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(
        &self,
        folders: &Folders,
        python: Option<&Interpreter>,
        bounds: &Bounds,
        cgroup: Option<&Cgroup>,
    ) -> Result<Command> {
        let mut command = self.bubblewrap(folders, cgroup)?;
        self.set_environment(&mut command, python);
        // With this, the new user can use the host's folders whatever their modes. It reaches only what is mounted.
        let overrides_modes =
            self.user.is_some() && (folders.are_given || python.is_some_and(|python| python.is_closed));
        if self.user.is_some() {
            command.args(["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]);
        } else {
            command.args(["--unshare-user", "--disable-userns"]);
        }
        if overrides_modes {
            command.args(["--cap-add", "CAP_DAC_OVERRIDE"]);
        }
        mounts::system(&mut command, folders, bounds, overrides_modes);
        zone::pass_on(&mut command, folders);
        if let Some(python) = python {
            mounts::python(&mut command, python);
        }
        mounts::folders(&mut command, folders, python)?;
        let script = if self.kind == Kind::Shell { "/hognose/main.sh" } else { "/hognose/main.py" };
        self.mount_files(&mut command, script);
        command.args(["--remount-ro", "/", "--chdir", WORKSPACE, "--", "/bin/sh", "-c", r#""$@"; exit $?"#, "sh"]);
        self.lower_privileges(&mut command, bounds, overrides_modes)?;
        let launch =
            if self.kind == Kind::Session { r#"echo >&0; exec "$@""# } else { r#"echo >&0; exec "$@" </dev/null"# };
        command.args(["/bin/sh", "-c", launch, "sh"]);
        match python {
            Some(python) if self.kind != Kind::Shell => command.arg(&python.executable).arg(script),
            _ => command.args([shell::path(), script]),
        };
        Ok(command)
    }

    /// The chain up to bubblewrap, with its namespaces and filters.
    fn bubblewrap(&self, folders: &Folders, cgroup: Option<&Cgroup>) -> Result<Command> {
        let bwrap = on_path(Path::new("bwrap")).filter(|path| !folders.is_exposed(path));
        let bwrap =
            bwrap.ok_or_else(|| cannot("confine a process", "bwrap is missing; install the package bubblewrap"))?;
        let mut opening = format!(r#"{CLOSE_INHERITED}{JOIN_CGROUP}; exec {INFO}>"$2/info""#);
        let mut descriptors = vec!["--info-fd".into(), INFO.to_string()];
        for number in 0..self.filters {
            let descriptor = INFO + 1 + number;
            opening += &format!(r#" {descriptor}<"$2/filter{number}""#);
            descriptors.extend(["--add-seccomp-fd".into(), descriptor.to_string()]);
        }
        let mut command = Command::new(shell::path());
        // With a socket for its input, bash would otherwise run a start-up file, outside the sandbox.
        command.args(shell::bash().map(|_| "--norc"));
        command.current_dir("/").args(["-c", &(opening + r#"; shift 2; exec "$@""#), "sh"]);
        command.arg(cgroup.map_or("/dev/null".into(), Cgroup::members)).arg(self.folder.path());
        command.arg(system_tool("setsid")?).arg(bwrap).args(descriptors);
        command.args(["--die-with-parent", "--as-pid-1", "--cap-drop", "ALL", "--unshare-pid", "--unshare-net"]);
        command.args(["--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--hostname", "sandbox"]);
        Ok(command)
    }

    fn set_environment(&self, command: &mut Command, python: Option<&Interpreter>) {
        let bin = python.and_then(|python| python.executable.parent()).unwrap_or(Path::new("/usr/bin"));
        command.env_clear().envs(ENVIRONMENT).envs(POOL_SIZES.map(|name| (name, "1")));
        command.env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display()));
        // As with `python -c`, the working directory's modules can be imported.
        command.env("PYTHONPATH", if self.kind == Kind::Python { format!("{SITE}:{WORKSPACE}") } else { SITE.into() });
        if let Some(base) = python.and_then(|python| python.user_base.as_ref()) {
            command.env("PYTHONUSERBASE", base);
        }
    }

    fn mount_files(&self, command: &mut Command, script: &str) {
        command.arg("--ro-bind").arg(self.file("script")).args([script, "--dir", SITE]);
        command.arg("--ro-bind").arg(self.file("sitecustomize.py")).arg(Path::new(SITE).join("sitecustomize.py"));
        for name in ["passwd", "group", "hosts", "nsswitch.conf"] {
            command.arg("--ro-bind").arg(self.file(name)).arg(Path::new("/etc").join(name));
        }
        if Path::new("/usr/src").is_dir() {
            command.args(["--remount-ro", "/usr/src"]);
        }
    }

    fn lower_privileges(&self, command: &mut Command, bounds: &Bounds, overrides_modes: bool) -> Result<()> {
        if let Some(user) = self.user {
            command.arg(system_tool("setpriv")?);
            command.args([&format!("--reuid={user}"), &format!("--regid={user}"), "--clear-groups"]);
            command.args(match overrides_modes {
                true => ["--inh-caps=-setuid,-setgid,+dac_override", "--ambient-caps=+dac_override"],
                false => ["--inh-caps=-setuid,-setgid", "--no-new-privs"],
            });
        }
        let Bounds { memory_bytes, processes, .. } = bounds;
        let file_bytes = if bounds.is_workspace_full { 0 } else { bounds.file_bytes };
        // Unless it is root's, process 1 counts too.
        let processes = processes.saturating_add(u32::from(self.user.is_none()));
        command.arg(system_tool("prlimit")?).arg("--core=0");
        command.args([
            format!("--data={memory_bytes}"),
            format!("--nproc={processes}"),
            format!("--fsize={file_bytes}"),
        ]);
        Ok(())
    }
}
