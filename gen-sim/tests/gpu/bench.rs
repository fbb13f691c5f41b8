//! A valid launch, of which a test changes one part.
//!
//! The kernel finds its lanes' byte offsets (4 times the local id) in r1 and r2, and the data's
//! address in r3.0:uq. Surface 0 is the data, and surface 1 is the test's own.

use gen_sim::{Report, Settings, Violation};

use crate::node::{Node, PINNED, listed, skylake};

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
pub const SIGNAL: &str = "(W) and (8|M0) r100.0<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
    (W) send (1|M0) null r100 0x3 0x02000004\n";
pub const WAIT: &str = "(W) wait n0.0<0;1,0>:ud\n";
const EPILOGUE: &str = "
    (W) mov (1|M0) null<1>:ud f0.0<0;1,0>:ud
    (W) mov (1|M0) null<1>:ud f1.0<0;1,0>:ud
    (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
    (W) send (8|M0) null r127 0x27 0x02000010 {EOT}";

pub fn pipe_control(flags: u32) -> [u32; 6] {
    [0x7a00_0004, flags, DATA, 0, 0, 0]
}

pub fn raw_surface(address: u32, bytes: u32) -> [u32; 16] {
    let (mut state, last) = ([0; 16], bytes - 1);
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
    /// Replaces the usual commands.
    pub batch: Option<Vec<u32>>,
}

pub struct Finished {
    pub data: Vec<u32>,
    pub report: Report,
    pub resets: u32,
}

impl Bench {
    /// One group of one SIMD16 thread, with a barrier, 1 KiB of SLM and 1 KiB of scratch.
    pub fn new(assembly: &str) -> Self {
        let encoding = skylake().gpu().family.encoding;
        let code = gen_isa::parse(&format!("{assembly}{EPILOGUE}"))
            .unwrap()
            .finish(encoding, true)
            .unwrap();
        let whole = 0xffff_f001;
        Self {
            settings: skylake(),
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
            front_end: [0x7000_0007, SCRATCH, 0, 167 << 16 | 1 << 8, 0, 0, 0, 0, 0],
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
            scratch_bytes: 224 << 10,
            batch: None,
        }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn threads(self, groups: u32, each: u32) -> Self {
        self.with(|bench| {
            (bench.walker[7], bench.walker[4]) = (groups, 1 << 30 | (each - 1));
            bench.descriptor[6] = bench.descriptor[6] & !0x3ff | each;
        })
    }

    pub fn input(self, data: &[u32]) -> Self {
        self.with(|bench| bench.data[..data.len()].copy_from_slice(data))
    }

    pub fn set_up(&self) -> Vec<u32> {
        [&[SELECT_GPGPU][..], &L3_WITH_SLM, &self.heaps, &self.front_end, &[0x7002_0002, 0, 32, 0]]
            .concat()
    }

    pub fn launch(&self) -> Vec<u32> {
        [&self.walker[..], &MEDIA_FLUSH].concat()
    }

    /// Makes the batch one launch followed by other commands.
    pub fn then(self, commands: impl FnOnce(&Self) -> Vec<u32>) -> Self {
        let batch = [self.set_up(), self.launch(), commands(&self)].concat();
        Self { batch: Some(batch), ..self }
    }

    fn state(&self) -> Vec<u32> {
        let mut state = vec![0; STATE_BYTES / 4];
        let offsets: Vec<u32> = (0..56 * 16).map(|lane| 4 * lane).collect();
        for (offset, dwords) in [
            (0, &self.descriptor[..]),
            (BINDING_TABLE, &[SURFACES, SURFACES + 64]),
            (SURFACES, &raw_surface(DATA, 4 * self.data.len() as u32)),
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
                listed(node.create(bytes, contents), address.into(), PINNED)
            })
            .into()
    }

    pub fn run(&self) -> Finished {
        let node = Node::open(self.settings.clone());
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
    pub fn breaks(&self, rule: u8, what: &str) -> Violation {
        let Finished { mut report, resets, .. } = self.run();
        let violation =
            report.violations.pop().unwrap_or_else(|| panic!("rule {rule} did not fire"));
        assert!(violation.rule == rule && violation.message.contains(what), "{violation}");
        assert!(violation.location.is_some() && resets == 1, "{violation}");
        violation
    }
}
