//! `make install` and `make uninstall`, without the build that comes before them.

use std::path::Path;
use std::process::Command;
use utests::*;

fn files(root: &Path) -> String {
    succeed(Command::new("find").current_dir(root).args(["-type", "f"]))
}

#[test]
fn an_installed_copy_works_and_uninstalls_without_a_trace() {
    let root = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    let root = root.path();
    let folder = stack::profile_folder().unwrap();
    let script = |action| {
        let mut script = Command::new("scripts/install.sh");
        script
            .current_dir(stack::checkout())
            .arg(action)
            .env("PROFILE", folder.file_name().unwrap());
        succeed(script.env("PREFIX", root).env("SYSCONFDIR", root.join("etc")).env("DESTDIR", ""))
    };
    script("install");
    let installed = files(root);
    for file in ["man1/cruller.1", "man1/cruller-doctor.1", "completions/cruller.bash", "_cruller"]
    {
        assert!(installed.contains(file), "{file} is not among:\n{installed}");
    }
    let mut demo = Command::new(root.join("bin/cruller"));
    demo.args(["demo", "-o", "/dev/null"]).env_remove("LD_PRELOAD").env_remove("OCL_ICD_VENDORS");
    assert!(succeed(&mut demo).contains("Every result matches"));
    script("uninstall");
    assert_eq!(files(root), "");
}
