//! What a debugger and the simulator say to each other, as lines of JSON on a socket in the
//! session's folder. The simulator connects whenever it stops, and hangs up when it goes on.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use gen_binary::Record;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bug::WorkItem;
use super::folder::Folder;

/// Sites go by their places in the kernel's record.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Reason {
    /// No work-item has started yet.
    Launch,
    Statement {
        item: WorkItem,
        site: usize,
    },
    Bug {
        item: WorkItem,
        site: usize,
    },
    /// The work-item that the plan follows has ended.
    Ended {
        item: WorkItem,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub record: Record,
    pub reason: Reason,
    /// The address of the program's variables, if the kernel has a surface for them.
    pub constants: Option<u64>,
}

/// Statements at which to stop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trap {
    /// In rising order.
    pub sites: Vec<usize>,
    /// `None` stops for the first work-item of each thread that gets there.
    pub item: Option<WorkItem>,
}

/// When to stop next in the current launch, besides at a bug.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub traps: Vec<Trap>,
    /// The work-item that is being stepped.
    pub followed: Option<WorkItem>,
    /// Later launches need no notice.
    pub skips_launches: bool,
}

/// A work-item of the group that is running.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ItemState {
    pub local_id: [u32; 3],
    pub group_id: [u32; 3],
    pub thread: usize,
    pub lane: usize,
    pub simd: usize,
    /// The last statement that it started.
    pub site: Option<usize>,
    pub has_ended: bool,
    /// Its thread's general registers at that thread's last statement.
    pub registers: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Find(WorkItem),
    Read { item: WorkItem, address: u64, bytes: usize },
    Resume(Plan),
}

pub(crate) struct Line(BufReader<UnixStream>);

impl Line {
    pub fn connect(folder: &Folder) -> io::Result<Self> {
        UnixStream::connect(folder.debugger()).map(BufReader::new).map(Self)
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        // The standard library's sockets raise no SIGPIPE.
        self.0.get_mut().write_all((serde_json::to_string(message)? + "\n").as_bytes())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut text = String::new();
        self.0.read_line(&mut text)?;
        Ok(serde_json::from_str(&text)?)
    }
}

/// A debugger's end of a session.
pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(folder: &Folder) -> io::Result<Self> {
        UnixListener::bind(folder.debugger()).map(Self)
    }

    /// Waits until some process's GPU stops.
    pub fn wait(&self) -> io::Result<(Notice, Halt)> {
        let mut line = Line(BufReader::new(self.0.accept()?.0));
        Ok((line.receive()?, Halt(line)))
    }
}

/// A GPU that stands still. If this is dropped, it runs on and stops no more.
pub struct Halt(Line);

impl Halt {
    /// Gives nothing for a work-item of another group, or one that has not started.
    pub fn find(&mut self, item: WorkItem) -> io::Result<Option<ItemState>> {
        self.0.send(&Request::Find(item))?;
        self.0.receive()
    }

    /// Takes an address as the work-item's pointers hold it. Gives nothing if there is no memory.
    pub fn read(
        &mut self,
        item: WorkItem,
        address: u64,
        bytes: usize,
    ) -> io::Result<Option<Vec<u8>>> {
        self.0.send(&Request::Read { item, address, bytes })?;
        self.0.receive()
    }

    pub fn resume(mut self, plan: Plan) -> io::Result<()> {
        self.0.send(&Request::Resume(plan))
    }
}
