//! The on-disk cache. Each test has a process of its own, whose variables and folder it changes.

use crate::programs::{compile, link, one_step};
use crate::support::*;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};
use utests::offered_driver;

const ANSWER: &str =
    "#include \"value.h\"\n#warning careful\nkernel void answer(global int *x) { *x = VALUE; }";

fn set(name: &str, value: impl AsRef<OsStr>) {
    // SAFETY: the test's other threads are idle.
    unsafe { env::set_var(name, value) };
}

/// Runs `body` in an empty folder, whose `cruller` folder is the cache.
fn in_new_folder(body: impl FnOnce()) {
    let test = isolated(|| {
        let folder = tempfile::tempdir().unwrap();
        env::set_current_dir(&folder).unwrap();
        set("XDG_CACHE_HOME", folder.path());
        set("CRULLER_CACHE_DIR", "");
        set("CRULLER_CACHE", "1");
        body();
    });
    test.run(&[]);
}

/// Any child that has run and ended has taken page faults.
fn starts_a_process<T>(body: impl FnOnce() -> T) -> (T, bool) {
    // SAFETY: the structure holds only integers, and the call writes nothing else.
    let faults = || unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage.ru_minflt
    };
    let before = faults();
    let result = body();
    let running = fs::read_to_string("/proc/thread-self/children").unwrap_or_default();
    (result, faults() != before || !running.is_empty())
}

/// What [`ANSWER`] stores, and whether the compiler ran.
fn answer(options: &str) -> (i32, bool) {
    let (program, compiled) = starts_a_process(|| build(ANSWER, options));
    let value = buffer(&[0]);
    assert!(program.log().unwrap().contains("careful"));
    run(&program, "answer", &[&value], &[1], &[]);
    (read(&value)[0], compiled)
}

fn define(header: &str, value: &str) {
    fs::create_dir_all(Path::new(header).parent().unwrap()).unwrap();
    fs::write(header, format!("#define VALUE {value}")).unwrap();
}

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension() == Some("cruller-build".as_ref())).collect()
}

#[test]
fn a_cached_build_starts_no_process_until_something_changes() {
    in_new_folder(|| {
        let twice = |options, value| {
            assert_eq!([answer(options), answer(options)], [(value, true), (value, false)])
        };
        define("late/value.h", "1");
        twice("-I early -I late", 1);
        define("late/value.h", "2");
        twice("-I early -I late", 2);
        define("early/value.h", "MORE");
        twice("-I early -I late -DMORE=3", 3);
        twice("-I early -I late -DMORE=4", 4);
        fs::remove_dir_all("early").unwrap();
        twice("-I early -I late -DMORE=4", 2);
        define("early/value.h", "5");
        twice("-I early -I late -DMORE=4", 5);

        twice("-I late", 2);
        set("CRULLER_SIMD", "8");
        twice("-I late", 2);
        define("elsewhere/late/value.h", "6");
        env::set_current_dir("elsewhere").unwrap();
        twice("-I late", 6);
        set("CRULLER_CACHE", "0");
        assert_eq!(answer("-I late"), (6, true));
    });
}

#[test]
fn builds_that_read_the_clock_or_write_files_always_run() {
    in_new_folder(|| {
        for (value, options) in
            [("sizeof __TIME__", ""), ("sizeof __DATE__ - 3", ""), ("9", "-cruller-dump=asm")]
        {
            define("./value.h", value);
            assert_eq!([answer(options), answer(options)], [(9, true); 2], "{value}");
        }
    });
}

#[test]
fn compiling_and_linking_are_cached() {
    in_new_folder(|| {
        let source = "#include \"h\"\nkernel void step_by(global uint *x, uint y) { *x = y + H; }";
        let made = |header| {
            starts_a_process(|| one_step(link(c"", &[compile(source, &[(c"h", header)])]).0))
        };
        assert_eq!(
            [made("#define H 1"), made("#define H 1"), made("#define H 2")],
            [(5, true), (5, false), (6, true)]
        );
    });
}

#[test]
fn a_damaged_unwritable_or_full_cache_costs_only_time() {
    in_new_folder(|| {
        define("./value.h", "1");
        answer("");
        let [entry] = &entries("cruller")[..] else { panic!("there is not one entry") };
        let whole = fs::read(entry).unwrap();
        for damaged in [&whole[..whole.len() / 2], &whole.to_ascii_uppercase(), b""] {
            fs::write(entry, damaged).unwrap();
            assert_eq!([answer(""), answer("")], [(1, true), (1, false)]);
        }
        // Not even root can make a folder inside a file.
        set("CRULLER_CACHE_DIR", "value.h/cache");
        assert_eq!([answer(""), answer("")], [(1, true); 2]);

        set("CRULLER_CACHE_DIR", "small");
        set("CRULLER_CACHE_MIB", "1");
        for number in 0..6 {
            build(
                &format!(
                    "constant int big[50000] = {{{number}}}; kernel void k(global int *x) {{ *x = big[*x] + 1; }}"
                ),
                "",
            );
            let bytes: u64 =
                entries("small").iter().map(|path| path.metadata().unwrap().len()).sum();
            assert!((1..=1 << 20).contains(&bytes), "{bytes}");
        }
    });
}

#[test]
fn another_compilers_entries_are_never_used() {
    let mut test = isolated(|| {
        set("CRULLER_CACHE_DIR", offered_driver().with_file_name("cache"));
        set("CRULLER_CACHE", "1");
        device();
        println!("{:?}", [(); 2].map(|()| starts_a_process(|| build(STEP, "")).1));
    });
    let folder = tempfile::tempdir().unwrap();
    test.driver = folder.path().join("libcruller.so");
    fs::copy(installation().driver(), &test.driver).unwrap();
    let compiler = folder.path().join("cruller-gbe");
    fs::copy(installation().compiler(), &compiler).unwrap();
    assert_eq!([test.run(&[]), test.run(&[])], ["[true, false]\n", "[false, false]\n"]);

    let id = u64::from_str_radix(&gen_binary::compiler_identity(&compiler).unwrap(), 16).unwrap();
    let mut upgraded = fs::read(&compiler).unwrap();
    let at = upgraded.windows(8).position(|bytes| bytes == id.to_be_bytes()).unwrap();
    upgraded[at] ^= 1;
    fs::write(&compiler, upgraded).unwrap();
    assert_eq!(test.run(&[]), "[true, false]\n");
}

#[test]
fn processes_share_a_cache() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shared-cache");
    let test = isolated(|| {
        set("CRULLER_CACHE_DIR", &folder);
        set("CRULLER_CACHE", "1");
        for number in [1, 2, 3, 1, 2, 3] {
            assert_eq!(
                one_step(build(&STEP.replace('3', &number.to_string()), "").raw()),
                number + 4
            );
        }
    });
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(".killed.cruller-partial"), "half an entr").unwrap();
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| test.run(&[])))));
    assert_eq!(entries(&folder).len(), 3);
}
