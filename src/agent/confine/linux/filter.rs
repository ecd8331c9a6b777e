//! The system calls that data work never needs, as filters for bubblewrap to install.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const FORBIDDEN: &[i64] = &[
    // Mounts.
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_chroot,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_fsopen,
    libc::SYS_fsconfig,
    libc::SYS_fsmount,
    libc::SYS_fspick,
    libc::SYS_mount_setattr,
    libc::SYS_open_by_handle_at,
    // Namespaces.
    libc::SYS_unshare,
    libc::SYS_setns,
    // Other processes' insides.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    // Keyrings.
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    // The kernel's insides.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_delete_module,
    libc::SYS_kexec_load,
];

/// Libraries take another way when one of these seems not to exist.
const ABSENT: &[i64] = &[
    // A filter cannot see this one's flags, or the calls that go through a ring.
    libc::SYS_clone3,
    libc::SYS_io_uring_setup,
    // These hold memory that belongs to no process and no folder, where the watch would miss it.
    libc::SYS_memfd_create,
    libc::SYS_shmget,
    libc::SYS_msgget,
    libc::SYS_semget,
];

/// This could fill a disk between two looks of the watch. The C library writes the blocks instead.
const UNSUPPORTED: &[i64] = &[libc::SYS_fallocate];

const NAMESPACES: [i32; 7] = [
    libc::CLONE_NEWNS,
    libc::CLONE_NEWCGROUP,
    libc::CLONE_NEWUTS,
    libc::CLONE_NEWIPC,
    libc::CLONE_NEWUSER,
    libc::CLONE_NEWPID,
    libc::CLONE_NEWNET,
];

/// On x86-64, a call's number with this bit set is the same call for the x32 ABI.
const X32: i64 = 0x4000_0000;
/// That ABI's own numbers for `ptrace`, `kexec_load`, `process_vm_readv` and `process_vm_writev`.
const X32_FORBIDDEN: [i64; 4] = [X32 | 521, X32 | 528, X32 | 539, X32 | 540];

type Calls = BTreeMap<i64, Vec<SeccompRule>>;

fn always(numbers: &[i64]) -> Calls {
    numbers.iter().map(|&number| (number, Vec::new())).collect()
}

fn refusing(mut calls: Calls, errno: i32) -> Result<Vec<u8>, BackendError> {
    for (number, rules) in calls.clone() {
        calls.insert(number | X32, rules);
    }
    let (refusal, machine) = (SeccompAction::Errno(errno.unsigned_abs()), std::env::consts::ARCH.try_into()?);
    let program = BpfProgram::try_from(SeccompFilter::new(calls, SeccompAction::Allow, refusal, machine)?)?;
    let mut bytes = Vec::new();
    for instruction in program {
        bytes.extend(instruction.code.to_ne_bytes());
        bytes.extend([instruction.jt, instruction.jf]);
        bytes.extend(instruction.k.to_ne_bytes());
    }
    Ok(bytes)
}

/// One program for each error that a refused call gets.
pub(super) fn programs() -> Result<Vec<Vec<u8>>, BackendError> {
    let mut forbidden = always(&[FORBIDDEN, &X32_FORBIDDEN].concat());
    for flag in NAMESPACES.map(|flag| u64::from(flag.unsigned_abs())) {
        let has_flag = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(flag), flag)?;
        forbidden.entry(libc::SYS_clone).or_default().push(SeccompRule::new(vec![has_flag])?);
    }
    Ok(vec![
        refusing(forbidden, libc::EPERM)?,
        refusing(always(ABSENT), libc::ENOSYS)?,
        refusing(always(UNSUPPORTED), libc::EOPNOTSUPP)?,
    ])
}
