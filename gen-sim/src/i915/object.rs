//! A buffer object.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};

use nix::errno::Errno;

use super::aperture::{Aperture, Tiling, UNTILED};
use super::coherence::Coherence;
use super::pages::{self, Pages};
use super::reply::Reply;
use crate::base::lock;
use crate::base::memory::Span;

/// The caching mode with which the GPU looks in the CPU's caches.
pub const CACHED: u32 = 1;

/// Whose memory an object has.
pub enum Backing {
    Own(Pages),
    User(Span),
    ReadOnlyUser(Span),
}

pub struct Object {
    backing: Backing,
    /// Whether the application's pages have been found to be there.
    is_pinned: AtomicBool,
    /// The last batches that used it, and that were declared to write it.
    pub last_use: AtomicU64,
    pub last_write: AtomicU64,
    /// Where it was last put, when the kernel had the choice.
    pub placed_at: AtomicU64,
    pub tiling: Mutex<Tiling>,
    aperture: Mutex<Option<Aperture>>,
    pub caching: AtomicU32,
    pub coherence: Mutex<Coherence>,
}

impl Object {
    pub fn new(backing: Backing, caching: u32) -> Self {
        let mut coherence = Coherence::default();
        coherence.is_snooped = caching == CACHED;
        Self {
            backing,
            is_pinned: AtomicBool::new(false),
            last_use: AtomicU64::new(0),
            last_write: AtomicU64::new(0),
            placed_at: AtomicU64::new(0),
            tiling: Mutex::default(),
            aperture: Mutex::default(),
            caching: AtomicU32::new(caching),
            coherence: Mutex::new(coherence),
        }
    }

    pub fn span(&self) -> Span {
        match &self.backing {
            Backing::Own(pages) => pages.span(),
            Backing::User(span) | Backing::ReadOnlyUser(span) => *span,
        }
    }

    pub fn is_userptr(&self) -> bool {
        !matches!(self.backing, Backing::Own(_))
    }

    pub fn is_writable(&self) -> bool {
        !matches!(self.backing, Backing::ReadOnlyUser(_))
    }

    /// Faults in the application's pages at their first use, and fails as Linux would.
    pub fn pin(&self) -> Reply {
        if self.is_pinned.load(SeqCst) {
            return Ok(());
        }
        let is_present = match self.backing {
            Backing::Own(_) => true,
            Backing::User(span) => pages::populate_writable(span),
            Backing::ReadOnlyUser(span) => pages::populate_readable(span),
        };
        self.is_pinned.store(is_present, SeqCst);
        if is_present { Ok(()) } else { Err(Errno::EFAULT) }
    }

    /// Follows a change that the GPU or Linux made, which the GPU therefore sees.
    pub fn settle(&self) {
        lock(&self.coherence).settle(self.span());
    }

    /// Takes in what the CPU wrote through the aperture.
    pub fn leave_aperture(&self) {
        if let Some(aperture) = &mut *lock(&self.aperture) {
            aperture.store(self.span(), *lock(&self.tiling));
        }
    }

    /// Shows the object's present contents in the aperture, and gives that view if there is one.
    pub fn enter_aperture(&self) -> Option<Span> {
        self.leave_aperture();
        lock(&self.aperture).as_mut().map(|aperture| {
            aperture.load(self.span(), *lock(&self.tiling));
            aperture.view()
        })
    }

    /// What a mapping through the aperture shows.
    pub fn aperture_view(&self) -> Reply<Span> {
        let is_tiled = lock(&self.tiling).mode != UNTILED;
        if is_tiled && let aperture @ None = &mut *lock(&self.aperture) {
            *aperture = Some(Aperture::new(Pages::new(self.span().len())?));
        }
        Ok(self.enter_aperture().unwrap_or(self.span()))
    }
}
