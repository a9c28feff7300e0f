//! Checks that the packed forms return the same data as plain lists.

use super::cell::{Cell, LaneRow, RowFlags};
use super::conflicts::ConflictLists;
use super::masks::{self, MAX_OVERLAPS, StretchTable};
use super::record::{self, Head, Link};
use super::rules::{Other, Overlap, Stretch};
use super::{CellId, City, CityPlan, LaneId, LaneKind, Listing};
use crate::base::random::{Draw, Purpose};

const HOME: CellId = CellId::from_grid(200, 300);

fn draws(seed: u64) -> impl FnMut(u32) -> u32 {
    let mut counter = 0;
    move |below| {
        counter += 1;
        (Draw::new(seed, Purpose::Host, 0, counter).bits() % u64::from(below)) as u32
    }
}

fn fields(overlap: Overlap) -> (LaneId, [Stretch; 3], Other) {
    (overlap.lane, overlap.stretches, overlap.other)
}

/// Sorted overlaps with lanes that repeat, lie far apart, and end one cell and start the next.
fn some_overlaps(seed: u64, count: usize) -> Vec<Overlap> {
    let mut below = draws(seed);
    let mut overlap = || {
        let is_far = below(3) == 0;
        let cell = CellId::from_grid(198 + below(5), 298 + below(5));
        let index = (16_370 + below(70)) % 16_384;
        Overlap {
            lane: LaneId::new(if is_far { cell } else { HOME }, index as usize),
            stretches: [(); 3].map(|()| Stretch(below(64) as u8, 64 + below(65) as u8)),
            other: [Other::Footway, Other::Crossing, Other::Road][below(3) as usize],
        }
    };
    let mut overlaps: Vec<Overlap> = (0..count).map(|_| overlap()).collect();
    overlaps.sort_by_key(|overlap| (overlap.other, overlap.lane));
    overlaps
}

/// A city of one road with this record.
fn city_of(head: &Head, keep_clear: [u128; 2], overlaps: &[Overlap]) -> (City, LaneId) {
    let (mut cell, mut table) = (Cell { id: HOME, ..Cell::default() }, StretchTable::default());
    let mut row = LaneRow::new(LaneKind::Road, RowFlags::empty());
    head.write(HOME, &mut row, &mut cell.words);
    record::write_keep_clear(keep_clear, &mut cell.words);
    row.mask_count = masks::write(HOME, overlaps, &mut table, &mut cell.words);
    (cell.lanes, cell.stretches, cell.junctions) = (vec![row], table.take(), vec![7, 9]);
    let directory = vec![Listing { cell: 0, lanes_before: 0 }; HOME.0 as usize + 1];
    let city = City { cells: vec![cell], directory, ..City::without_lanes(&CityPlan::default()) };
    (city, LaneId::new(HOME, 0))
}

#[test]
fn masks_give_the_overlaps_that_a_plain_list_would() {
    for (seed, count) in (0..).zip((0..60).chain([300, MAX_OVERLAPS])) {
        let list = some_overlaps(seed, count);
        let (mut city, lane) = city_of(&Head::default(), [0b0110, 0b1011], &list);
        if seed % 2 == 0 {
            city.cells[0].unshare_stretches();
        }
        assert!(city.overlaps(lane).map(fields).eq(list.iter().copied().map(fields)));

        let is_busy = |lane: LaneId| lane.0.is_multiple_of(3);
        let chosen = city.conflict_masks(lane).flat_map(|mask| {
            let bit = |bit: u32| u32::from(is_busy(LaneId(mask.first.0 + bit))) << bit;
            mask.overlaps((0..32).map(bit).sum())
        });
        let busy = list.iter().copied().filter(|overlap| is_busy(overlap.lane));
        assert!(chosen.map(fields).eq(busy.map(fields)));

        for other in list.iter().flat_map(|it| [0, 1, 32].map(|past| LaneId(it.lane.0 + past))) {
            let with_other = list.iter().filter(|overlap| overlap.lane == other);
            assert!(city.stretches(lane, other, 1).eq(with_other.map(|it| it.stretches[1])));
        }
        let part = 120.0..128.0;
        let is_walked = |it: &Overlap| it.other != Other::Road && it.stretches[0].meets(&part);
        assert_eq!(city.is_walked(lane, &part, false), list.iter().any(is_walked));
    }
}

#[test]
fn a_record_gives_back_its_links_in_each_block_of_cells() {
    for (column, row) in [(199, 299), (200, 299), (199, 300), (200, 300)] {
        let lanes = [(0, 0, 0), (1, 0, 16_383), (0, 1, 5), (1, 1, 16_383)]
            .map(|(x, y, index)| LaneId::new(CellId::from_grid(column + x, row + y), index));
        let head = Head {
            next: lanes.map(|lane| Link { lane, weight: lane.0 as f32 / 3.0 }).into(),
            previous: lanes[1..].into(),
            chain_previous: Some(lanes[2]),
            junction: Some(1),
        };
        let metres = [u128::MAX, u128::MAX / 3];
        let (city, lane) = city_of(&head, metres, &some_overlaps(1, 5));
        let cell = city.cell(HOME);
        let both = |link: Link| (link.lane, link.weight);
        assert!(cell.next_links(&cell.lanes[0]).map(both).eq(head.next.iter().copied().map(both)));
        assert!(city.previous_lanes(lane).eq(head.previous));
        assert_eq!((cell.chain_previous(0), cell.junction(0)), (Some(lanes[2]), 9));
        assert_eq!([false, true].map(|is_large| city.keep_clear(lane, is_large)), metres);
    }
}

#[test]
fn a_full_table_of_stretches_covers_the_whole_lane() {
    let mut table = StretchTable::default();
    let entry = |number: u32| [0, 8, 16].map(|shift| Stretch(0, (number >> shift) as u8));
    let indices: Vec<u16> = (0..70_000).map(|number| table.add(entry(number))).collect();
    let entries = table.take();
    assert_eq!(entries[usize::from(indices[65_534])], entry(65_534));
    assert!(indices[65_535..].iter().all(|&it| entries[usize::from(it)] == [Stretch(0, 128); 3]));
}

#[test]
fn conflict_lists_expand_to_what_was_put_in() {
    let mut below = draws(1);
    let lists: Vec<Vec<LaneId>> =
        (0..50).map(|lane| (0..lane % 7 * 30).map(|_| LaneId(below(u32::MAX))).collect()).collect();
    let mut packed = ConflictLists::default();
    for (lane, list) in lists.iter().enumerate() {
        packed.push(LaneId::new(HOME, lane), list.iter().copied());
    }
    assert!(
        lists.iter().enumerate().all(|(lane, list)| packed.of(LaneId::new(HOME, lane)) == list)
    );
}
