//! Gathers a block's neighbouring loads, and its neighbouring stores, into few messages.
//!
//! Afterwards an access is one value of up to four bytes, or up to four aligned dwords.

use super::builder::{Builder, rewrite, rewrite_blocks};
use crate::ir::Sign::Unsigned;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// An untyped surface message carries at most four channels.
const MAX_DWORDS: usize = 4;
/// Each store is compared with the others of its group.
const MAX_STORES: usize = 256;

pub fn run(function: &mut Function) {
    rewrite(function, split_into_pieces);
    let bases = constant_additions(function);
    rewrite_blocks(function, |b, insts| {
        let mut messages: Vec<Option<Message>> = insts.iter().map(|_| None).collect();
        let mut absorbed = vec![false; insts.len()];
        for message in group(b, &insts, &bases).into_iter().flat_map(into_messages) {
            let places = message.words.iter().flatten().map(|piece| piece.place);
            places.clone().for_each(|place| absorbed[place] = true);
            let is_load = matches!(insts[message.words[0][0].place].op, Op::Load(_));
            let place = if is_load { places.min() } else { places.max() };
            messages[place.expect("a message has pieces")] = Some(message);
        }
        for (place, inst) in insts.iter().enumerate() {
            let mut inst = inst.clone();
            b.update(&mut inst);
            match &messages[place] {
                Some(message) => message.emit(b, inst, &insts),
                None if absorbed[place] => {}
                None => b.keep(inst),
            }
        }
    });
}

/// Leaves only accesses of one value and at most four bytes. Private memory is interleaved by
/// dword, so there a piece must also be aligned to its size.
fn split_into_pieces(b: &mut Builder<'_>, inst: Inst) {
    let (Op::Load(access) | Op::Store(access)) = inst.op else { return b.keep(inst) };
    // Every space starts on a whole dword.
    let evident = 1 << b.bounds(inst.args[0]).trailing_zeros.min(2);
    let access = Access { align: access.align.max(evident), ..access };
    let largest = if access.space == Space::Private { access.align.min(4) } else { 4 };
    let results = inst.results.iter().map(|&result| Operand::from(result));
    let mut offset = 0u32;
    for whole in results.chain(inst.args[1..].iter().copied()) {
        let ty = b.type_of(whole);
        let piece_type = if ty.bytes() <= largest { ty } else { integer_of_bytes(largest) };
        let mut pieces = Vec::new();
        for within in (0..ty.bytes()).step_by(piece_type.bytes() as usize) {
            let address = b.immediate(Alu::Add, inst.args[0], offset);
            let align = 1 << (access.align | offset).trailing_zeros();
            let access = Access { align, ..access };
            let piece = if inst.results.is_empty() {
                Inst::new(Op::Store(access), &[address, extract(b, whole, within, piece_type)], &[])
            } else {
                let loaded = b.new_value(piece_type);
                pieces.push(loaded.into());
                Inst::new(Op::Load(access), &[address], &[loaded])
            };
            b.keep(Inst { guard: inst.guard, ..piece });
            offset += piece_type.bytes();
        }
        if let (Operand::Value(result), [_, ..]) = (whole, &pieces[..]) {
            let joined = concatenate(b, &pieces, ty);
            b.replace(result, joined);
        }
    }
}

fn integer_of_bytes(bytes: u32) -> Type {
    match bytes {
        1 => Type::I8,
        2 => Type::I16,
        _ => Type::I32,
    }
}

/// The value of type `ty` that starts `offset` bytes into `whole`.
fn extract(b: &mut Builder<'_>, whole: Operand, offset: u32, ty: Type) -> Operand {
    let bits = b.bitcast(whole, b.type_of(whole).as_integer());
    let shifted = b.immediate(Alu::ShrU, bits, offset * 8);
    let part = b.resize(shifted, ty.as_integer(), Unsigned);
    b.bitcast(part, ty)
}

/// The value of type `ty` whose bytes are those of `parts`.
fn concatenate(b: &mut Builder<'_>, parts: &[Operand], ty: Type) -> Operand {
    if ty.bytes() == 8 {
        let (low_parts, high_parts) = parts.split_at(parts.len() / 2);
        let low = concatenate(b, low_parts, Type::I32);
        let high = concatenate(b, high_parts, Type::I32);
        let packed = b.pack(low, high);
        return b.bitcast(packed, ty);
    }
    let mut joined = Operand::constant(ty.as_integer(), 0);
    let mut shift = 0;
    for &part in parts {
        let bits = b.bitcast(part, b.type_of(part).as_integer());
        let widened = b.resize(bits, ty.as_integer(), Unsigned);
        let placed = b.immediate(Alu::Shl, widened, shift);
        joined = b.binary(Alu::Or, joined, placed);
        shift += b.type_of(part).bits();
    }
    b.bitcast(joined, ty)
}

type Bases = FxHashMap<Operand, (Operand, i64)>;

fn constant_additions(function: &Function) -> Bases {
    let additions = function.insts().filter(|inst| inst.op == Op::Alu(Alu::Add));
    let entry = |inst: &Inst| {
        Some((inst.results[0].into(), (inst.args[0], inst.args[1].as_const()?.signed())))
    };
    additions.filter_map(entry).collect()
}

#[derive(Clone, Copy)]
struct Piece {
    /// The index of its instruction in the block.
    place: usize,
    offset: i64,
    bytes: u32,
    align: u32,
}

impl Piece {
    fn end(self) -> i64 {
        self.offset.wrapping_add(self.bytes.into())
    }

    fn is_apart_from(self, others: &[Piece]) -> bool {
        let is_apart = |other: &Piece| other.end() <= self.offset || self.end() <= other.offset;
        others.len() < MAX_STORES && others.iter().all(is_apart)
    }
}

/// What the accesses of one message have in common. An absent base is address 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    space: Space,
    invariant: bool,
    base: Option<Operand>,
    guard: Option<Operand>,
}

/// The open groups of one class of memory. Loads and stores pass each other only if they have the
/// same key and different bytes.
#[derive(Default)]
struct Open {
    /// Each with the stores that a further load would pass.
    loads: FxHashMap<Key, (usize, Vec<Piece>)>,
    stores: Option<(Key, usize)>,
}

impl Open {
    fn add_store(&mut self, key: Key, piece: Piece, groups: &[Vec<Piece>]) -> usize {
        let mut kept = self.loads.remove_entry(&key);
        kept.iter_mut().for_each(|(_, (_, passed))| passed.push(piece));
        self.loads = kept.into_iter().collect();
        let open = self.stores.filter(|open| open.0 == key && piece.is_apart_from(&groups[open.1]));
        self.stores.insert(open.unwrap_or((key, groups.len()))).1
    }

    fn add_load(&mut self, key: Key, piece: Piece, groups: &[Vec<Piece>]) -> usize {
        self.stores.take_if(|open| open.0 != key || !piece.is_apart_from(&groups[open.1]));
        if self.loads.get(&key).is_none_or(|(_, passed)| !piece.is_apart_from(passed)) {
            // The open stores may yet move below this load.
            let passed = self.stores.map_or(Vec::new(), |open| groups[open.1].clone());
            self.loads.insert(key, (groups.len(), passed));
        }
        self.loads[&key].0
    }
}

/// Sets of accesses that may move to the first load, or the last store, among them.
fn group(b: &Builder<'_>, insts: &[Inst], bases: &Bases) -> Vec<Vec<Piece>> {
    let mut groups: Vec<Vec<Piece>> = Vec::new();
    let mut invariant_loads: FxHashMap<Key, usize> = FxHashMap::default();
    let mut open: [Open; Space::ALIAS_CLASSES] = Default::default();
    for (place, inst) in insts.iter().enumerate() {
        let (access, data) = match inst.op {
            Op::Load(access) if !access.volatile => (access, inst.results[0].into()),
            Op::Store(access) if !access.volatile => (access, inst.args[1]),
            op if op.has_effect() => {
                open = Default::default();
                continue;
            }
            _ => continue,
        };
        let (base, offset) = match (inst.args[0], bases.get(&inst.args[0])) {
            (Operand::Const(address), _) => (None, address.signed()),
            (_, Some(&(base, offset))) => (Some(base), offset),
            (address, None) => (Some(address), 0),
        };
        let Access { space, invariant, align, .. } = access;
        let key = Key { space, invariant, base, guard: inst.guard };
        let piece = Piece { place, offset, bytes: b.type_of(data).bytes(), align };
        let class = space.alias_class();
        let fresh = groups.len();
        let index = if inst.results.is_empty() {
            open[class].add_store(key, piece, &groups)
        } else if invariant {
            *invariant_loads.entry(key).or_insert(fresh)
        } else {
            open[class].add_load(key, piece, &groups)
        };
        groups.resize_with(fresh.max(index + 1), Vec::new);
        groups[index].push(piece);
    }
    let is_private = |piece: &Piece| insts[piece.place].op.space() == Some(Space::Private);
    groups.retain(|group| group.len() > 1 && !is_private(&group[0]));
    groups
}

/// Consecutive words, each a short or a dword made of consecutive pieces.
struct Message {
    words: Vec<Vec<Piece>>,
    align: u32,
}

fn word_bytes(word: &[Piece]) -> u32 {
    word.iter().map(|piece| piece.bytes).sum()
}

fn into_messages(mut pieces: Vec<Piece>) -> Vec<Message> {
    pieces.sort_by_key(|piece| piece.offset);
    let anchor = pieces.iter().find(|piece| piece.align >= 4).map(|piece| piece.offset);
    let mut messages: Vec<Message> = Vec::new();
    for mut run in pieces.chunk_by(|a, b| a.end() == b.offset) {
        let mut extensible = false;
        while let [first, ..] = run {
            let fills = |bytes| (1..=run.len().min(4)).find(|&n| word_bytes(&run[..n]) == bytes);
            let (word, rest) = run.split_at(fills(4).or(fills(2)).unwrap_or(1));
            let aligned = anchor.is_some_and(|anchor| first.offset.wrapping_sub(anchor) % 4 == 0);
            let is_dword = aligned && word_bytes(word) == 4;
            match messages.last_mut() {
                Some(last) if extensible && is_dword && last.words.len() < MAX_DWORDS => {
                    last.words.push(word.to_vec());
                }
                _ => {
                    let align = if aligned { 4 } else { first.align };
                    messages.push(Message { words: vec![word.to_vec()], align });
                }
            }
            extensible = is_dword;
            run = rest;
        }
    }
    messages
}

impl Message {
    /// Emits the message in place of `member`, which is one of its accesses in `insts`.
    fn emit(&self, b: &mut Builder<'_>, member: Inst, insts: &[Inst]) {
        let (Op::Load(access) | Op::Store(access)) = member.op else { return };
        let is_row = access.is_row && self.words.concat().len() == 1;
        let access = Access { align: self.align, is_row, ..access };
        let pieces = self.words.iter().flatten();
        let is_load = !member.results.is_empty();
        let own =
            if is_load { pieces.min_by_key(|p| p.place) } else { pieces.max_by_key(|p| p.place) };
        let distance = own.map_or(0, |own| self.words[0][0].offset.wrapping_sub(own.offset));
        let address = b.immediate(Alu::Add, member.args[0], distance as u64);
        let mut merged = Inst { guard: member.guard, ..Inst::new(member.op, &[address], &[]) };
        let types = self.words.iter().map(|word| integer_of_bytes(word_bytes(word)));
        if is_load {
            merged.op = Op::Load(access);
            merged.results = types.map(|ty| b.new_value(ty)).collect();
            b.keep(merged.clone());
            for (word, &loaded) in self.words.iter().zip(&merged.results) {
                for piece in word {
                    let result = insts[piece.place].results[0];
                    let within = piece.offset.wrapping_sub(word[0].offset) as u32;
                    let value = extract(b, loaded.into(), within, b.type_of(result));
                    b.replace(result, value);
                }
            }
        } else {
            merged.op = Op::Store(access);
            for (word, ty) in self.words.iter().zip(types) {
                let data = word.iter().map(|piece| b.current(insts[piece.place].args[1]));
                merged.args.push(concatenate(b, &data.collect::<Vec<_>>(), ty));
            }
            b.keep(merged);
        }
    }
}
