//! The calling convention.
//!
//! Each subroutine owns a window of registers at the top of the file, which holds the windows of
//! all that it calls. A caller keeps nothing there during the call. From its lowest register, a
//! window holds the arguments, the results, and then the return address.

use crate::machine::{HALF, Inst, Kind, Program, REGISTER_BYTES, Ref, Storage, VReg};
use gen_isa::Operand;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Room for one instruction's operands, beside the arguments or a callee's window.
const WORKING_REGISTERS: u32 = 16;

/// Values side by side in whole registers.
#[derive(Clone)]
struct Area {
    offsets: Vec<u32>,
    bytes: u32,
}

impl Area {
    fn new(program: &Program, values: &[Ref]) -> Area {
        let storage: Vec<Storage> =
            values.iter().flat_map(|v| v.vreg).map(|v| program[v]).collect();
        // Sizes are powers of two, so largest first leaves each aligned.
        let mut order: Vec<usize> = (0..storage.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(storage[index].bytes));
        let mut area = Area { offsets: vec![0; storage.len()], bytes: 0 };
        for index in order {
            area.offsets[index] = area.bytes;
            area.bytes += storage[index].bytes;
        }
        area.bytes = area.bytes.next_multiple_of(REGISTER_BYTES);
        area
    }
}

/// What a subroutine's callers need to know of it.
#[derive(Clone)]
pub struct Window {
    pub registers: Range<u32>,
    arguments: Area,
    results: Area,
    /// A call also overwrites this much of the scratch space, from its start.
    pub scratch_bytes: u32,
}

impl Window {
    pub fn new(subroutine: &Program, registers: Range<u32>) -> Window {
        let find = |kind| subroutine.insts().find(|inst| inst.kind == kind).expect("a subroutine");
        let arguments = Area::new(subroutine, &find(Kind::Enter).dsts[1..]);
        let results = Area::new(subroutine, &find(Kind::Return).srcs[1..]);
        Window { registers, arguments, results, scratch_bytes: 0 }
    }

    pub fn least_size(subroutine: &Program, windows: &[Window]) -> u32 {
        let own = Window::new(subroutine, 0..0).link_byte() / REGISTER_BYTES + 1;
        let inner = subroutine.callees().map(|callee| windows[callee].registers.len() as u32);
        (own + WORKING_REGISTERS).max(inner.max().unwrap_or(0))
    }

    /// The byte of the register file at which each argument lies.
    pub fn argument_places(&self) -> impl Iterator<Item = u32> {
        self.arguments.offsets.iter().map(|offset| self.registers.start * REGISTER_BYTES + offset)
    }

    pub fn result_places(&self) -> impl Iterator<Item = u32> {
        self.results.offsets.iter().map(|offset| self.results_byte() + offset)
    }

    fn results_byte(&self) -> u32 {
        self.registers.start * REGISTER_BYTES + self.arguments.bytes
    }

    /// Where the return address lies.
    pub fn link_byte(&self) -> u32 {
        self.results_byte() + self.results.bytes
    }
}

/// Moves arguments and results to and from their places in `own` and the callees' windows.
pub fn pin_calls(program: &mut Program, own: Option<&Window>, windows: &[Window]) {
    let Some(lowest) = windows.iter().chain(own).map(|window| window.registers.start).min() else {
        return;
    };
    free_payload_from(program, lowest * REGISTER_BYTES);
    for index in 0..program.blocks.len() {
        let insts = std::mem::take(&mut program.blocks[index]);
        let mut pinner = Pinner { program, out: Vec::with_capacity(insts.len()) };
        for inst in insts {
            match (inst.kind, own) {
                (Kind::Call(callee), _) => pinner.call(inst, &windows[usize::from(callee)]),
                (Kind::Enter, Some(own)) => pinner.enter(&inst, own),
                (Kind::Return, Some(own)) => pinner.leave(inst, own),
                _ => pinner.out.push(inst),
            }
        }
        program.blocks[index] = pinner.out;
    }
}

/// Copies the inputs that arrive where a window lies to registers that can go anywhere.
fn free_payload_from(program: &mut Program, byte: u32) {
    let mut twins = FxHashMap::default();
    let mut copies = Vec::new();
    for vreg in program.vregs() {
        if program[vreg].fixed.is_some_and(|start| start >= byte) {
            let twin = program.add_twin(vreg);
            twins.insert(vreg, twin);
            copies.push(program.raw_copy(twin, vreg));
        }
    }
    let vregs = program.blocks.iter_mut().flatten().flat_map(Inst::vregs_mut);
    vregs.for_each(|vreg| *vreg = *twins.get(vreg).unwrap_or(vreg));
    program.blocks[0].splice(..0, copies);
}

struct Pinner<'a> {
    program: &'a mut Program,
    out: Vec<Inst>,
}

impl Pinner<'_> {
    fn call(&mut self, mut call: Inst, window: &Window) {
        let start = window.registers.start * REGISTER_BYTES;
        let arguments = self.pin(start, window.arguments.bytes);
        let results = self.pin(window.results_byte(), window.results.bytes);
        let link = window.link_byte();
        let rest = self.pin(link, window.registers.end * REGISTER_BYTES - link);
        self.gather(arguments, &window.arguments, &call.srcs);
        call.srcs = arguments.into_iter().map(Ref::whole).collect();
        let wanted = std::mem::take(&mut call.dsts);
        call.dsts = rest.into_iter().chain(results).map(Ref::whole).collect();
        self.out.push(call);
        self.scatter(results, &window.results, &wanted);
    }

    fn enter(&mut self, enter: &Inst, own: &Window) {
        let arguments = self.pin(own.registers.start * REGISTER_BYTES, own.arguments.bytes);
        let link = self.pin(own.link_byte(), REGISTER_BYTES);
        self.scatter(link, &Area { offsets: vec![0], bytes: REGISTER_BYTES }, &enter.dsts[..1]);
        self.scatter(arguments, &own.arguments, &enter.dsts[1..]);
    }

    fn leave(&mut self, mut leave: Inst, own: &Window) {
        let results = self.pin(own.results_byte(), own.results.bytes);
        self.gather(results, &own.results, &leave.srcs[1..]);
        leave.srcs.truncate(1);
        leave.srcs.extend(results.map(Ref::whole));
        self.out.push(leave);
    }

    fn pin(&mut self, byte: u32, bytes: u32) -> Option<VReg> {
        let storage = Storage { fixed: Some(byte), pinned: true, ..Storage::shared(bytes) };
        (bytes > 0).then(|| self.program.add_vreg(storage))
    }

    /// The moves that put `values` in the register that holds `area`.
    fn moves_into(&self, register: Option<VReg>, area: &Area, values: &[Ref]) -> Vec<Inst> {
        let Some(register) = register else { return Vec::new() };
        let mut halves = (0..self.program.halves as u8).cycle();
        let copy = |(value, &offset): (VReg, &u32)| {
            let (mut lanes, ty) = self.program.shape(value);
            if lanes.masked {
                lanes.first = halves.next().unwrap_or(0) * HALF;
            }
            let view = |vreg, offset| Ref::new(vreg, Operand::at(offset, ty));
            Inst::mov(lanes, view(register, offset as usize), view(value, 0)).added()
        };
        values.iter().filter_map(|value| value.vreg).zip(&area.offsets).map(copy).collect()
    }

    fn gather(&mut self, to: Option<VReg>, area: &Area, values: &[Ref]) {
        for (index, mut copy) in (0..).zip(self.moves_into(to, area, values)) {
            copy.dsts[0] = copy.dsts[0].as_part(index);
            self.out.push(copy);
        }
    }

    fn scatter(&mut self, from: Option<VReg>, area: &Area, values: &[Ref]) {
        for mut copy in self.moves_into(from, area, values) {
            std::mem::swap(&mut copy.dsts[0], &mut copy.srcs[0]);
            self.out.push(copy);
        }
    }
}
