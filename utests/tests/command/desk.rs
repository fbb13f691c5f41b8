//! A folder in which to type commands.

use std::fs;
use std::process::Command;
use tempfile::TempDir;
use utests::installation;

/// A folder to work in, with `k.cl` in it.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn with_source(source: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("k.cl", source);
        desk
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn cruller(&self, words: &str) -> Command {
        let mut command = Command::new(installation().command());
        command.current_dir(&self.0).args(words.split(' '));
        command
    }

    /// What a command that must fail prints.
    pub fn refusal(&self, words: &str) -> String {
        let output = self.cruller(words).output().unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{words}: {output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}
