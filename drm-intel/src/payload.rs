//! The part of a payload that differs between a group's threads: their local ids.

pub const REGISTER_BYTES: u32 = 32;

/// All that local ids depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupShape {
    pub simd: u32,
    /// How many of X, Y and Z the kernel is given.
    pub dimensions: u32,
    pub size: [u32; 3],
}

/// Every thread's local ids, kept because the next launch usually has groups of the same shape.
#[derive(Debug, Default)]
pub struct LocalIds {
    shape: GroupShape,
    bytes: Vec<u8>,
}

impl LocalIds {
    pub fn of(&mut self, shape: GroupShape) -> &[u8] {
        if std::mem::replace(&mut self.shape, shape) != shape {
            let threads = shape.size.iter().product::<u32>().div_ceil(shape.simd);
            self.bytes.resize((threads * local_id_bytes(shape.simd, shape.dimensions)) as usize, 0);
            write_local_ids(&mut self.bytes, shape);
        }
        &self.bytes
    }
}

/// The room for a thread's local ids.
pub fn local_id_bytes(simd: u32, dimensions: u32) -> u32 {
    dimensions * id_bytes(simd) as u32
}

/// The room for one dimension's 16-bit ids.
fn id_bytes(simd: u32) -> usize {
    (simd * 2).max(REGISTER_BYTES) as usize
}

/// Lanes past the group's end, which never run, start counting again.
fn write_local_ids(threads: &mut [u8], shape: GroupShape) {
    let GroupShape { simd, dimensions, size: group_size } = shape;
    let mut id = [0u16; 3];
    for thread in threads.chunks_exact_mut(id_bytes(simd) * dimensions as usize) {
        for lane in 0..simd as usize {
            for (dimension, id) in id.iter().enumerate().take(dimensions as usize) {
                let at = dimension * id_bytes(simd) + 2 * lane;
                thread[at..at + 2].copy_from_slice(&id.to_le_bytes());
            }
            for (id, size) in id.iter_mut().zip(group_size) {
                *id += 1;
                if u32::from(*id) < size {
                    break;
                }
                *id = 0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_ids_count_x_first() {
        for simd in [8, 16, 32] {
            let stride = id_bytes(simd);
            let lanes = simd as usize;
            let mut ids = LocalIds::default();
            let payload = ids.of(GroupShape { simd, dimensions: 3, size: [5, 4, 3] });
            assert_eq!(payload.len(), 60usize.div_ceil(lanes) * 3 * stride);
            for item in 0..60 {
                let at = item / lanes * 3 * stride + item % lanes * 2;
                let id = [0, 1, 2].map(|dimension| usize::from(payload[at + dimension * stride]));
                assert_eq!(id, [item % 5, item / 5 % 4, item / 20]);
            }
        }
    }
}
