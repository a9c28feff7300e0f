//! Reads the presence bits, which record which host components each stub has.

use std::ops::Range;

use throng_layouts::{BATCH, Batch, Signature, Table, set_bits};

use super::tables::Run;
use crate::state::stubs::columns::presence;

/// The index and value of each non-zero byte of a signature.
#[inline(always)]
pub(crate) fn bytes_of(mut signature: Signature) -> impl Iterator<Item = (usize, u8)> {
    std::iter::from_fn(move || {
        let number = (signature != 0).then(|| signature.trailing_zeros() as usize / 8)?;
        let byte = (signature >> (8 * number)) as u8;
        signature &= !(0xff << (8 * number));
        Some((number, byte))
    })
}

/// Which of the components `asked` a stub has.
#[inline]
pub(crate) fn present(table: &Table, row: usize, asked: Signature) -> Signature {
    let byte = |(number, asked): (usize, u8)| {
        Signature::from(table[presence(number)][row] & asked) << (8 * number)
    };
    bytes_of(asked).map(byte).fold(0, |all, byte| all | byte)
}

/// A bit for each row of a batch.
#[derive(Clone, Copy)]
struct Scan {
    batch: usize,
    matches: u32,
    /// The rows whose optional components differ from those of the row before.
    edges: u32,
}

pub(super) struct StubRuns<'w> {
    like: Run<'w>,
    tested: Signature,
    optional: Signature,
    rows: Range<usize>,
    scanned: Scan,
}

impl<'w> StubRuns<'w> {
    /// Iterates over the runs in `rows` whose `tested` components match those of `like`.
    #[inline]
    pub fn new(like: Run<'w>, [tested, optional]: [Signature; 2], rows: Range<usize>) -> Self {
        let scanned = Scan { batch: usize::MAX, matches: 0, edges: 0 };
        Self { rows: rows.start..rows.end.min(like.table.len()), like, tested, optional, scanned }
    }

    fn scan_batch(&self, batch: usize) -> Scan {
        let Run { table, signature, .. } = self.like;
        let mut scan = Scan { batch, matches: u32::MAX, edges: 0 };
        for (number, tested) in bytes_of(self.tested) {
            let wanted = (signature >> (8 * number)) as u8 & tested;
            scan.matches &= rows_where(&table.batches(presence(number))[batch], tested, wanted);
        }
        for (number, optional) in bytes_of(self.optional) {
            let batches = table.batches(presence(number));
            let before = batch.checked_sub(1).map_or(0, |before| batches[before][BATCH - 1]);
            for bit in set_bits(optional.into()).map(|bit| 1 << bit) {
                let has = rows_where(&batches[batch], bit, bit);
                scan.edges |= has ^ (has << 1 | u32::from(before & bit != 0));
            }
        }
        scan
    }

    /// The first row from `row` on whose bit is set, or else the end.
    #[inline]
    fn seek(&mut self, mut row: usize, bits: impl Fn(Scan) -> u32) -> usize {
        while row < self.rows.end {
            if self.scanned.batch != row / BATCH {
                self.scanned = self.scan_batch(row / BATCH);
            }
            match bits(self.scanned) >> (row % BATCH) {
                0 => row = (row / BATCH + 1) * BATCH,
                ahead => return self.rows.end.min(row + ahead.trailing_zeros() as usize),
            }
        }
        self.rows.end
    }
}

impl<'w> Iterator for StubRuns<'w> {
    type Item = Run<'w>;

    #[inline]
    fn next(&mut self) -> Option<Run<'w>> {
        let start = self.seek(self.rows.start, |scan| scan.matches);
        self.rows.start = self.seek(start + 1, |scan| !scan.matches | scan.edges);
        (start < self.rows.end).then(|| Run {
            signature: self.like.signature | present(self.like.table, start, self.optional),
            start,
            len: self.rows.start - start,
            ..self.like
        })
    }
}

/// A bit for each byte whose `tested` bits equal `wanted`. It processes eight bytes per word.
#[inline]
fn rows_where(bytes: &Batch<u8>, tested: u8, wanted: u8) -> u32 {
    const ONES: u64 = u64::MAX / 0xff;
    const LOW_SEVEN: u64 = ONES * 0x7f;
    // Multiplying by this gathers the top bit of every byte into the top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.enumerate().fold(0, |rows, (number, word)| {
        let wrong = (word ^ (ONES * u64::from(wanted))) & (ONES * u64::from(tested));
        let is_zero = !(((wrong & LOW_SEVEN) + LOW_SEVEN) | wrong | LOW_SEVEN);
        rows | ((is_zero.wrapping_mul(GATHER) >> 56) as u32) << (8 * number)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{Draw, Purpose};

    #[test]
    fn the_scan_by_words_agrees_with_one_byte_at_a_time() {
        for case in 0..20_000 {
            let byte = |index: usize| Draw::new(1, Purpose::Host, case, index as u64).short() as u8;
            let bytes: Batch<u8> = std::array::from_fn(byte);
            let tested = byte(BATCH) & byte(BATCH + 1);
            let wanted = byte(BATCH + 2) & tested;
            let bit = |row: usize| u32::from(bytes[row] & tested == wanted) << row;
            assert_eq!(rows_where(&bytes, tested, wanted), (0..BATCH).map(bit).sum());
        }
    }
}
