//! The hardware's tables for the 64-bit form (Mesa's `brw_eu_compact.c`).

use super::bits::Field;

/// How one kind of instruction is compacted.
pub struct ShortForm {
    pub tables: &'static [Table],
    /// Fields that both forms hold whole: in the full form, then in the short one.
    pub copied: &'static [(Field, Field)],
    /// Where a signed immediate takes the place of src1, if there can be one.
    pub immediate: Option<[Field; 2]>,
}

pub const GEN7: ShortForm = ShortForm {
    tables: &[GEN7_CONTROL, GEN7_TYPES, SUBREGISTERS, SRC0, SRC1],
    copied: COPIED,
    immediate: Some([Field(63, 56), SRC1.index]),
};

pub const GEN8: ShortForm =
    ShortForm { tables: &[CONTROL, TYPES, SUBREGISTERS, SRC0, SRC1], ..GEN7 };

pub const GEN11: ShortForm =
    ShortForm { tables: &[CONTROL, GEN11_TYPES, SUBREGISTERS, SRC0, SRC1], ..GEN8 };

pub const GEN8_TERNARY: ShortForm = ShortForm {
    tables: &[TERNARY_CONTROL, TERNARY_SOURCES],
    copied: TERNARY_COPIED,
    immediate: None,
};

/// Fields of the full form that the short form replaces with an index.
pub struct Table {
    pub index: Field,
    pub fields: &'static [Field],
    pub values: &'static [u64],
}

const CONTROL: Table = Table {
    index: Field(12, 8),
    fields: &[Field::bit(8), Field::bit(34), Field(10, 9), Field(23, 12), Field(33, 31)],
    values: &[
        0x2, 0x4000, 0x4001, 0x4002, 0x4003, 0x4004, 0x4005, 0x4007, 0x4008, 0x4009, 0x400d,
        0x6000, 0x6001, 0x6002, 0x6003, 0x6004, 0x6005, 0x6007, 0x6009, 0x600d, 0x6010, 0x6100,
        0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
    ],
};

const TYPES: Table = Table {
    index: Field(17, 13),
    fields: &[Field(46, 35), Field(94, 89), Field(63, 61)],
    values: &[
        0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041,
        0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c,
        0x40c, 0x4005d, 0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c,
        0x49248, 0x4b248,
    ],
};

const GEN7_CONTROL: Table =
    Table { fields: &[Field(23, 8), Field::bit(31), Field(90, 89)], ..CONTROL };

const GEN7_TYPES: Table = Table {
    fields: &[Field(46, 32), Field(63, 61)],
    values: &[
        0x8001, 0x8020, 0x8021, 0x8061, 0x80bd, 0x82fd, 0x83a1, 0x83a5, 0x83bd, 0x8421, 0x8c20,
        0x8c21, 0x94a5, 0x9ca4, 0x9ca5, 0xf3bd, 0xf79d, 0xf7bc, 0xf7bd, 0xffbc, 0x20c, 0x803d,
        0x80a5, 0x8420, 0x94a4, 0x9c84, 0xa509, 0xdfbd, 0xffbd, 0xbdac, 0xa528, 0xad28,
    ],
    ..TYPES
};

const GEN11_TYPES: Table = Table {
    values: &[
        0x40001, 0x40040, 0x40041, 0x400c1, 0x40165, 0x40be5, 0x40941, 0x40945, 0x40965, 0x41041,
        0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x64965, 0x65925, 0x65964, 0x65965, 0x67964,
        0x40c, 0x40065, 0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x6f965, 0x67965, 0x4f34c,
        0x49248, 0x4b248,
    ],
    ..TYPES
};

const SUBREGISTERS: Table = Table {
    index: Field(22, 18),
    fields: &[Field(52, 48), Field(68, 64), Field(100, 96)],
    values: &[
        0x0, 0x1, 0x8, 0xf, 0x10, 0x80, 0x100, 0x180, 0x200, 0x210, 0x280, 0x1000, 0x1001, 0x1081,
        0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000, 0x2180,
        0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c,
    ],
};

const REGIONS: &[u64] = &[
    0x0, 0x2, 0x10, 0x12, 0x18, 0x20, 0x28, 0x48, 0x50, 0x70, 0x78, 0x300, 0x302, 0x308, 0x310,
    0x312, 0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378,
    0x468, 0x469, 0x46a, 0x588,
];
const SRC0: Table = Table { index: Field(34, 30), fields: &[Field(88, 77)], values: REGIONS };
const SRC1: Table = Table { index: Field(39, 35), fields: &[Field(120, 109)], values: REGIONS };

const COPIED: &[(Field, Field)] = &[
    (Field(6, 0), Field(6, 0)),
    (Field::bit(30), Field::bit(7)),
    (Field::bit(28), Field::bit(23)),
    (Field(27, 24), Field(27, 24)),
    (Field(60, 53), Field(47, 40)),
    (Field(76, 69), Field(55, 48)),
    (Field(108, 101), Field(63, 56)),
];

const TERNARY_CONTROL: Table = Table {
    index: Field(9, 8),
    fields: &[Field(28, 8), Field(36, 32)],
    values: &[0x806001, 0x6001, 0x8001, 0x8021],
};

const TERNARY_SOURCES: Table = Table {
    index: Field(11, 10),
    fields: &[Field(55, 37), Field(72, 65), Field(93, 86), Field(114, 107)],
    values: &[0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020],
};

const TERNARY_COPIED: &[(Field, Field)] = &[
    (Field(6, 0), Field(6, 0)),
    (Field(62, 56), Field(18, 12)),
    (Field::bit(64), Field::bit(28)),
    (Field(31, 30), Field(31, 30)),
    (Field::bit(85), Field::bit(32)),
    (Field::bit(106), Field::bit(33)),
    (Field(75, 73), Field(36, 34)),
    (Field(96, 94), Field(39, 37)),
    (Field(117, 115), Field(42, 40)),
    (Field(82, 76), Field(49, 43)),
    (Field(103, 97), Field(56, 50)),
    (Field(124, 118), Field(63, 57)),
];
