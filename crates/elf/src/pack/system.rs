//! Which system library a name belongs to.

/// Libraries whose functions start with `sce` and the rest of the library's name. The longest match wins.
const BY_NAME: &str = "libSceAgc libSceAgcDriver libSceAjm libSceAmpr libSceAppContent libSceAudioIn libSceAudioOut \
    libSceAudioOut2 libSceAudiodec libSceAvPlayer libSceCommonDialog libSceErrorDialog libSceFiber libSceFont \
    libSceGameUpdate libSceHttp libSceHttp2 libSceIme libSceImeDialog libSceJpegDec libSceJpegEnc libSceKeyboard \
    libSceMouse libSceMsgDialog libSceNet libSceNetCtl libSceNgs2 libSceNpTrophy2 libScePad libScePlayGo libScePngDec \
    libScePngEnc libSceRandom libSceRtc libSceSaveData libSceSaveDataDialog libSceSsl libSceSysmodule \
    libSceSystemService libSceUlt libSceUserService libSceVideoOut libSceVideodec2 libSceZlib";

const BY_PREFIX: [(&str, &str); 8] = [
    ("sceKernel", "libkernel"),
    ("_sceKernel", "libkernel"),
    ("scePthread", "libkernel"),
    ("sceNp", "libSceNpManager"),
    ("sceLibcHeap", "libSceLibcInternalExt"),
    ("pthread_", "libScePosix"),
    ("sched_", "libScePosix"),
    ("sem_", "libScePosix"),
];

const KERNEL: &str = "__error __progname __stack_chk_fail __stack_chk_guard __tls_get_addr _exit environ getargc \
    getargv sigaction signal sigprocmask sysconf sysctl sysctlbyname";

const POSIX: &str = "access chmod clock_getres clock_gettime close dup dup2 fchmod fcntl fdatasync flock fstat fsync \
    ftruncate futimes getdents getdirentries getpagesize getpid gettimeofday kevent kqueue lseek lstat madvise mkdir \
    mlock mmap mprotect msync munlock munmap nanosleep open pread preadv pwrite pwritev read readv rename rmdir select \
    sleep stat sync truncate unlink usleep utimes write writev";

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The library to import a name from. Whatever no other claims is the C library's.
pub fn library(name: &str) -> &'static str {
    let matches = |library: &&str| name.strip_prefix("sce").is_some_and(|rest| rest.starts_with(&library[6..]));
    let by_name = BY_NAME.split(' ').filter(matches).max_by_key(|library| library.len());
    let by_prefix = || BY_PREFIX.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, library)| library);
    match by_name.or_else(by_prefix) {
        Some(library) => library,
        None if lists(KERNEL, name) => "libkernel",
        None if lists(POSIX, name) => "libScePosix",
        None => "libSceLibcInternal",
    }
}

/// The module that exports a library.
pub fn module(library: &str) -> &str {
    match library {
        "libScePosix" => "libkernel",
        "libSceLibcInternalExt" => "libSceLibcInternal",
        "libSceAudioOut2" => "libSceAudioOut",
        _ => library,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_find_their_libraries() {
        assert_eq!(library("sceAgcDriverSubmitDcb"), "libSceAgcDriver");
        assert_eq!(library("sceAgcInit"), "libSceAgc");
        assert_eq!(module(library("pthread_create")), "libkernel");
        assert_eq!(library("sceLibcMspaceCreate"), "libSceLibcInternal");
    }
}
