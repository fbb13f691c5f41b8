//! A valid launch, of which a test changes one part.
//!
//! The kernel finds its lanes' byte offsets (4 times the local id) in r1 and r2, and the data's
//! address in r3.0:uq, except on Gen7. Surface 0 is the data, and surface 1 is the test's own.

use gen_device::{Encoding, Family, L3Control};
use gen_sim::{MakeWatcher, Report, Rule, Settings, Violation};

use crate::node::{Node, PINNED, listed, settings};

pub const CODE: u32 = 0x10_0000;
pub const STATE: u32 = 0x20_0000;
pub const BATCH: u32 = 0x30_0000;
pub const SCRATCH: u32 = 0x40_0000;
pub const DATA: u32 = 0x100_0000;
const STATE_BYTES: usize = 0x4000;
const BINDING_TABLE: u32 = 0x40;
const SURFACES: u32 = 0x80;
const SAMPLER: u32 = 0x100;
pub const BORDER: u32 = 0x140;
const PAYLOAD: u32 = 0x200;

pub const STALL: u32 = 1 << 20;
pub const FLUSH: u32 = 1 << 5;
pub const MEDIA_FLUSH: [u32; 2] = [0x7004_0000, 0];
pub const SELECT_GPGPU: u32 = 0x6904_0302;
pub const BATCH_END: u32 = 0x0500_0000;
pub const L3_WITH_SLM: [u32; 3] = [0x1100_0001, 0x7034, 0x6000_0321];

pub const LOAD: &str = "send (16|M0) r10:w r1 0xC 0x04205E00\n";
/// Stores r10 and r11 at each lane's offset.
pub const STORE: &str = "sends (16|M0) null:w r1 r10 0x8C 0x04025E00\n";
/// The same where there is no split send.
pub const PLAIN_STORE: &str = "mov (16|M0) r8.0<1>:d r1.0<8;8,1>:d
    send (16|M0) null:w r8 0xC 0x08025E00\n";
pub const SIGNAL: &str = "(W) and (8|M0) r100.0<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
    (W) send (1|M0) null r100 0x3 0x02000004\n";
pub const WAIT: &str = "(W) wait n0.0<0;1,0>:ud\n";
const EPILOGUE: &str = "
    (W) mov (1|M0) null<1>:ud f0.0<0;1,0>:ud
    (W) mov (1|M0) null<1>:ud f1.0<0;1,0>:ud
    (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
    (W) send (8|M0) null r127 0x27 0x02000010 {EOT}";
const ANNOTATED_EPILOGUE: &str = "
    (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
    (W) send (8|M0) null r127 0x27 0x02000010 {EOT,@1}";

/// Makes each instruction wait for all before it, where the GPU leaves that to annotations.
pub fn in_order(gpu: &str, assembly: &str) -> String {
    if !settings(gpu).gpu().family.has_software_scoreboard {
        return assembly.into();
    }
    let waiting = |line: &str| {
        format!("{line} {{@1,$0{}}}\n", if line.contains("send") { "" } else { ".dst" })
    };
    assembly.lines().filter(|line| !line.trim().is_empty()).map(waiting).collect()
}

pub fn pipe_control(flags: u32) -> [u32; 6] {
    [0x7a00_0004, flags, DATA, 0, 0, 0]
}

pub fn load_register(register: u32, value: u32) -> Vec<u32> {
    vec![0x1100_0001, register, value]
}

pub fn raw_surface(address: u32, bytes: u32) -> [u32; 16] {
    let mut state = [0; 16];
    let last = bytes - 1;
    state[..4].copy_from_slice(&[
        4 << 29 | 511 << 18,
        0,
        last & 0x7f | (last >> 7 & 0x3fff) << 16,
        last >> 21 << 21,
    ]);
    state[8] = address;
    state
}

pub struct Bench {
    pub settings: Settings,
    pub code: Vec<u32>,
    pub data: Vec<u32>,
    pub surface: [u32; 16],
    pub sampler: [u32; 4],
    pub border: [u32; 4],
    pub descriptor: [u32; 8],
    pub heaps: [u32; 19],
    pub front_end: [u32; 9],
    pub walker: [u32; 15],
    pub scratch_bytes: usize,
    pub watchers: Vec<MakeWatcher>,
    /// Replaces the usual commands.
    pub batch: Option<Vec<u32>>,
}

#[derive(Clone, Copy)]
pub enum Partition {
    WithoutLocalMemory,
    WithLocalMemory,
}

pub struct Finished {
    pub data: Vec<u32>,
    pub report: Report,
    pub resets: u32,
}

impl Bench {
    /// One group of one SIMD16 thread, with a barrier, 1 KiB of SLM and 1 KiB of scratch.
    pub fn new(assembly: &str) -> Self {
        Self::on("skl", assembly)
    }

    /// The same on any GPU, with its least SLM and scratch. Commands and state are kept in Gen9's
    /// layout, except for `surface` and `batch`.
    pub fn on(gpu: &str, assembly: &str) -> Self {
        let settings = settings(gpu);
        let gpu = settings.gpu();
        let encoding = settings.gpu().family.encoding;
        let threads = gpu.topology.eus() * gpu.topology.threads_per_eu;
        let epilogue =
            if gpu.family.has_software_scoreboard { ANNOTATED_EPILOGUE } else { EPILOGUE };
        let code = gen_isa::parse(&format!("{assembly}{epilogue}"))
            .unwrap()
            .finish(encoding, gen_isa::Compaction::On)
            .unwrap()
            .bytes;
        let whole = 0xffff_f001;
        let mut bench = Self {
            settings,
            code: code.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect(),
            data: vec![0; 1024],
            surface: raw_surface(DATA, 4096),
            sampler: [0; 4],
            border: [0; 4],
            descriptor: [CODE, 0, 0, SAMPLER, BINDING_TABLE | 2, 2 << 16, 1 << 21 | 1 << 16 | 1, 1],
            heaps: [
                0x6101_0011,
                1,
                0,
                0,
                STATE | 1,
                0,
                STATE | 1,
                0,
                STATE | 1,
                0,
                1,
                0,
                whole,
                whole,
                whole,
                whole,
                0,
                0,
                0,
            ],
            front_end: [0x7000_0007, SCRATCH, 0, (threads - 1) << 16 | 1 << 8, 0, 0, 0, 0, 0],
            walker: [
                0x7105_000d,
                0,
                32 + 56 * 64,
                PAYLOAD,
                1 << 30,
                0,
                0,
                1,
                0,
                0,
                1,
                0,
                1,
                !0,
                !0,
            ],
            scratch_bytes: (gpu.thread_slots() * gpu.family.commands.scratch_field.bytes(0))
                as usize,
            watchers: Vec::new(),
            batch: None,
        };
        bench.surface = bench.laid_out(bench.surface);
        bench
    }

    pub fn family(&self) -> &'static Family {
        self.settings.gpu().family
    }

    fn is_gen7(&self) -> bool {
        self.family().encoding < Encoding::Gen8
    }

    /// A linear surface's state, from Gen9's layout to this GPU's.
    pub fn laid_out(&self, mut surface: [u32; 16]) -> [u32; 16] {
        if self.is_gen7() {
            surface[1] = surface[8];
        }
        surface
    }

    pub fn pipe_control(&self, flags: u32) -> Vec<u32> {
        if self.is_gen7() {
            vec![0x7a00_0003, flags, DATA, 0, 0]
        } else {
            pipe_control(flags).to_vec()
        }
    }

    /// The commands that partition the L3, as Mesa does.
    pub fn l3(&self, partition: Partition) -> Vec<u32> {
        let (register, values) = match self.family().commands.l3 {
            L3Control::Unified => (0x7034, [0x8000_0340, L3_WITH_SLM[2]]),
            L3Control::SeparateLocalMemory => (0x7034, [0xa000_0720; 2]),
            L3Control::Preset => return Vec::new(),
            L3Control::BayTrail => (0xb020, [0x0204_0040, 0x0204_0001]),
            _ => (0xb020, [0x0204_0040, 0x0204_00a1]),
        };
        load_register(register, values[partition as usize])
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn threads(self, groups: u32, each: u32) -> Self {
        self.with(|bench| {
            bench.walker[7] = groups;
            bench.walker[4] = 1 << 30 | (each - 1);
            bench.descriptor[6] = bench.descriptor[6] & !0x3ff | each;
        })
    }

    pub fn input(self, data: &[u32]) -> Self {
        self.with(|bench| bench.data[..data.len()].copy_from_slice(data))
    }

    pub fn set_up(&self) -> Vec<u32> {
        let mut heaps = self.heaps.to_vec();
        let mut front_end = self.front_end.to_vec();
        if self.is_gen7() {
            heaps = [0, 1, 4, 6, 8, 10, 12, 13, 14, 15].map(|index| heaps[index]).to_vec();
            heaps[0] = 0x6101_0008;
            const GPGPU_MODE: u32 = 4;
            const BYTES: u32 = 56 * 64;
            front_end =
                vec![0x7000_0006, front_end[1], front_end[3] ^ GPGPU_MODE, 0, BYTES / 32, 0, 0, 0];
            front_end.extend([0x7001_0002, 0, BYTES, PAYLOAD + 32]);
        }
        [
            vec![SELECT_GPGPU],
            self.l3(Partition::WithLocalMemory),
            heaps,
            front_end,
            vec![0x7002_0002, 0, 32, 0],
        ]
        .concat()
    }

    pub fn launch(&self) -> Vec<u32> {
        let mut walker = self.walker.to_vec();
        if self.is_gen7() {
            walker = [0, 1, 4, 5, 7, 8, 10, 11, 12, 13, 14].map(|index| walker[index]).to_vec();
            walker[0] = 0x7105_0009;
        }
        [&walker[..], &MEDIA_FLUSH].concat()
    }

    /// Makes the batch one launch followed by other commands.
    pub fn then(self, commands: impl FnOnce(&Self) -> Vec<u32>) -> Self {
        let batch = [self.set_up(), self.launch(), commands(&self)].concat();
        Self { batch: Some(batch), ..self }
    }

    fn state(&self) -> Vec<u32> {
        let mut state = vec![0; STATE_BYTES / 4];
        let offsets: Vec<u32> = (0..56 * 16).map(|lane| 4 * lane).collect();
        let mut descriptor = self.descriptor.to_vec();
        if self.is_gen7() {
            descriptor.remove(1);
            descriptor[6] -= 1;
        }
        for (offset, dwords) in [
            (0, &descriptor[..]),
            (BINDING_TABLE, &[SURFACES, SURFACES + 64]),
            (SURFACES, &self.laid_out(raw_surface(DATA, 4 * self.data.len() as u32))),
            (SURFACES + 64, &self.surface),
            (SAMPLER, &self.sampler),
            (BORDER, &self.border),
            (PAYLOAD, &[DATA]),
            (PAYLOAD + 32, &offsets),
        ] {
            state[offset as usize / 4..][..dwords.len()].copy_from_slice(dwords);
        }
        state
    }

    /// Creates the objects, with the data first.
    pub fn objects(&self, node: &Node) -> Vec<[u64; 7]> {
        let mut batch =
            self.batch.clone().unwrap_or_else(|| [self.set_up(), self.launch()].concat());
        batch.push(BATCH_END);
        let objects = [
            (DATA, 4 * self.data.len(), &self.data[..]),
            (CODE, 4 * self.code.len().max(1024), &self.code),
            (STATE, STATE_BYTES, &self.state()),
            (SCRATCH, self.scratch_bytes, &[]),
            (BATCH, 4096, &batch),
        ];
        objects
            .map(|(address, bytes, contents)| {
                let mut entry = listed(node.create(bytes, contents), address.into(), PINNED);
                // Nothing can be pinned there, but these alignments give a first batch the same
                // places.
                if !self.family().has_private_address_space {
                    entry[2] = 1 << address.trailing_zeros();
                    entry[4] = 0;
                }
                entry
            })
            .into()
    }

    pub fn run(&self) -> Finished {
        let node = Node::try_open(self.settings.clone(), self.watchers.clone()).unwrap();
        let mut objects = self.objects(&node);
        node.submit(0, &mut objects).unwrap();
        Finished {
            data: node.read(objects[0][0] as u32, self.data.len()),
            report: node.report(),
            resets: node.resets(0),
        }
    }

    /// The data after a run that breaks no rule.
    #[track_caller]
    pub fn results(&self) -> Vec<u32> {
        let finished = self.run();
        assert_eq!(finished.report.violations, []);
        finished.data
    }

    /// Asserts that the run breaks this rule, says `what`, names a culprit and resets the GPU.
    #[track_caller]
    pub fn breaks(&self, rule: Rule, what: &str) -> Violation {
        let Finished { mut report, resets, .. } = self.run();
        let violation =
            report.violations.pop().unwrap_or_else(|| panic!("rule {rule} did not fire"));
        assert!(violation.rule == rule && violation.message.contains(what), "{violation}");
        assert!(violation.location.is_some() && resets == 1, "{violation}");
        violation
    }
}
