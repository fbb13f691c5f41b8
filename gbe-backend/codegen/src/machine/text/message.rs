//! Messages as lists of words: a name, and then a word for each field.

use crate::machine::inst::Ordering;
use gen_isa::{AtomicOp, Descriptor, Direction, Message, SampleKind, Space};

/// A field's value, which gives one word or none.
trait Field: Sized {
    fn word(self, name: &str) -> Option<String>;
    fn find(name: &str, words: &[&str]) -> Option<Self>;
}

/// What follows `name=` in one of the words.
fn value_of<'w>(name: &str, words: &[&'w str]) -> Option<&'w str> {
    words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

/// The one of `choices` whose word is there.
fn one_of<T: Field + Copy>(choices: &[T], name: &str, words: &[&str]) -> Option<T> {
    let is_named = |choice: &T| choice.word(name).is_some_and(|word| words.contains(&&*word));
    choices.iter().copied().find(is_named)
}

impl Field for bool {
    fn word(self, name: &str) -> Option<String> {
        self.then(|| name.to_owned())
    }

    fn find(name: &str, words: &[&str]) -> Option<bool> {
        Some(words.contains(&name))
    }
}

macro_rules! number_fields {
    ($($number:ty),*) => {$(
        impl Field for $number {
            fn word(self, name: &str) -> Option<String> {
                Some(format!("{name}={self}"))
            }

            fn find(name: &str, words: &[&str]) -> Option<$number> {
                value_of(name, words)?.parse().ok()
            }
        }
    )*};
}
number_fields!(u8, u16, usize);

impl Field for Direction {
    fn word(self, _: &str) -> Option<String> {
        Some(if self == Direction::Read { "read" } else { "write" }.to_owned())
    }

    fn find(name: &str, words: &[&str]) -> Option<Direction> {
        one_of(&[Direction::Read, Direction::Write], name, words)
    }
}

impl Field for AtomicOp {
    fn word(self, _: &str) -> Option<String> {
        Some(self.name().replace(' ', "-"))
    }

    fn find(name: &str, words: &[&str]) -> Option<AtomicOp> {
        one_of(AtomicOp::ALL, name, words)
    }
}

impl Field for SampleKind {
    fn word(self, name: &str) -> Option<String> {
        Some(format!("{name}={}", self.name()))
    }

    fn find(name: &str, words: &[&str]) -> Option<SampleKind> {
        SampleKind::from_name(value_of(name, words)?)
    }
}

impl Field for Space {
    fn word(self, _: &str) -> Option<String> {
        match self {
            Space::LOCAL => Some("local".into()),
            Space::Surface(index) => index.word("surface"),
            Space::Constant(index) => index.word("constants"),
            Space::A64 { coherent: true } => Some("a64".into()),
            Space::A64 { coherent: false } => Some("a64-incoherent".into()),
        }
    }

    fn find(name: &str, words: &[&str]) -> Option<Space> {
        one_of(&[Space::LOCAL, Space::GLOBAL, Space::A64 { coherent: false }], name, words)
            .or_else(|| u8::find("surface", words).map(Space::Surface))
            .or_else(|| u8::find("constants", words).map(Space::Constant))
    }
}

macro_rules! messages {
    ($($name:literal $variant:ident { $($field:ident),* })*) => {
        pub fn message_words(message: Message) -> Vec<String> {
            match message {
                $(Message::$variant { $($field),* } => {
                    let words = [Some($name.to_owned()), $($field.word(stringify!($field))),*];
                    words.into_iter().flatten().collect()
                })*
            }
        }

        fn find_message(words: &[&str]) -> Option<Message> {
            let (&name, fields) = words.split_first()?;
            match name {
                $($name => Some(Message::$variant {
                    $($field: Field::find(stringify!($field), fields)?),*
                }),)*
                _ => None,
            }
        }
    };
}

messages! {
    "untyped" Untyped { direction, space, lanes, channels }
    "byte_scattered" ByteScattered { direction, space, lanes, bytes }
    "scattered" Scattered { direction, space, lanes, bytes, count }
    "atomic" Atomic { op, space, lanes, bytes, returns }
    "block" Block { direction, space, bytes, aligned }
    "scratch" Scratch { direction, offset, registers }
    "typed" Typed { direction, surface, channels, high_lanes }
    "typed_atomic" TypedAtomic { op, surface, high_lanes, returns }
    "media_block" MediaBlock { direction, surface }
    "sample" Sample { kind, surface, sampler, lanes, returns_halves }
    "fence" Fence { commit, flushes }
    "local_fence" LocalFence {}
    "render_fence" RenderFence {}
    "sampler_flush" SamplerFlush {}
    "barrier" Barrier {}
    "end_of_thread" EndOfThread {}
}

pub fn send_words(descriptor: Descriptor, ordering: Ordering) -> Vec<String> {
    let Descriptor { message, header, payload, split_payload, response } = descriptor;
    let lengths = [("payload", payload), ("split", split_payload), ("response", response)];
    let mut words = message_words(message);
    words.extend(header.word("header"));
    for (name, registers) in lengths {
        words.extend(registers.word(name).filter(|_| registers > 0));
    }
    words.extend(match ordering {
        Ordering::Free => None,
        Ordering::Reads(class) => class.word("reads"),
        Ordering::Writes(class) => class.word("writes"),
    });
    words
}

/// The words must be just those that [`message_words`] gives.
pub fn read_message(words: &[&str]) -> Option<Message> {
    find_message(words).filter(|&message| message_words(message) == words)
}

/// The words must be just those that [`send_words`] gives.
pub fn read_send(words: &[&str]) -> Option<(Descriptor, Ordering)> {
    let length = |name| u8::find(name, words).unwrap_or(0);
    let descriptor = Descriptor {
        message: find_message(words)?,
        header: bool::find("header", words)?,
        payload: length("payload"),
        split_payload: length("split"),
        response: length("response"),
    };
    let ordering = (usize::find("reads", words).map(Ordering::Reads))
        .or_else(|| usize::find("writes", words).map(Ordering::Writes))
        .unwrap_or(Ordering::Free);
    (send_words(descriptor, ordering) == words).then_some((descriptor, ordering))
}
