use super::*;

const ITEMS: usize = 16;

/// Applies every operation to two columns, and collects the bits of the results.
struct EveryOperation<'a> {
    floats: [[f32; ITEMS]; 2],
    ints: [[i32; ITEMS]; 2],
    results: &'a mut Vec<[i32; ITEMS]>,
}

impl Pass for EveryOperation<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { floats, ints, results } = self;
        let (shorts, bytes) = (ints[0].map(|it| it as u16), ints[0].map(|it| it as u8));
        for at in (0..ITEMS).step_by(S::WIDTH) {
            let (a, b) = (Floats::<S>::load(&floats[0], at), Floats::load(&floats[1], at));
            let (i, j) = (Ints::<S>::load(&ints[0], at), Ints::load(&ints[1], at));
            let (mut stored_shorts, mut stored_bytes) = ([0_u16; ITEMS], [0_u8; ITEMS]);
            j.store(&mut stored_shorts, at);
            j.store(&mut stored_bytes, at);
            let (less, odd) = (a.lt(b), Mask::from_bits(ints[1][0] as u32 >> at));
            let copied = Mask::from_bits(less.to_bits());
            let masks = [less, a.le(b), a.eq(b), i.lt(j), i.eq(j), less & odd, less | !odd, copied];
            let arithmetic = [a + b, a - b, a * b, a / b, a.abs().sqrt(), -a, i.to_floats()];
            let choices = [a.min(b), a.max(b), less.select(a, b), Floats::gather(&floats[0], j)];
            let integers = [i + j, i - j, i * j, i & j, i | j, i ^ j, i.min(j), i.max(j)];
            let more = [i << 7, i >> 7, Ints::counting(at), a.clamp(-1.0e6, 1.0e6).round()];
            let widened = [
                Ints::load(&shorts, at),
                Ints::load(&shorts.map(|it| it as i16), at),
                Ints::load(&bytes, at),
                Ints::load(&stored_shorts, at),
                Ints::load(&stored_bytes, at),
            ];
            let all = (masks.into_iter().map(|mask| mask.select_ints(1, 0)))
                // The bits of a NaN that arithmetic makes differ between CPUs.
                .chain(arithmetic.map(|it| it.eq(it).select_ints(it.to_bits(), -1)))
                .chain(choices.map(Floats::to_bits))
                .chain(integers.into_iter().chain(more).chain(widened));
            for (operation, result) in all.enumerate() {
                results.resize(results.len().max(operation + 1), [0; ITEMS]);
                result.store(&mut results[operation], at);
            }
        }
    }
}

#[test]
fn every_operation_gives_the_scalar_bits_at_every_level() {
    const AWKWARD: [f32; 8] = [0.0, -0.0, f32::NAN, f32::INFINITY, 0.5, -1.5, 1.0e-40, 2.5];
    let mut seed = 1_u64;
    let mut random = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 32) as i32
    };
    for _ in 0..200 {
        let ints = [(); 2].map(|()| [(); ITEMS].map(|()| random() >> (random() >> 8 & 31)));
        let mut float = || match random() >> 8 {
            bits if bits & 8 == 0 => AWKWARD[bits as usize % 8],
            bits => bits as f32 / 1000.0,
        };
        let floats = [(); 2].map(|()| [(); ITEMS].map(|()| float()));
        let results = |simd: SupportedSimd| {
            let mut results = Vec::new();
            simd.run(EveryOperation { floats, ints, results: &mut results });
            results
        };
        let scalar = results(SupportedSimd(Simd::Scalar));
        SupportedSimd::all().for_each(|simd| assert_eq!(results(simd), scalar, "{simd:?}"));
    }
}
