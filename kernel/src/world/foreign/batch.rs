//! One call of a foreign system or query, and the loops that make such calls.

use throng_layouts::{Appender, Writer};

use super::terms::{Bound, MAX_TERMS, Term};
use crate::base::random::Purpose;
use crate::ecs::foreign::{Raw, Type, unpack};
use crate::ecs::job::{Job, Share};
use crate::ecs::systems::changes::record::{Op, Record};
use crate::ecs::systems::effects::{Effects, Outgoing};
use crate::ecs::systems::function::{Declared, Work};
use crate::ecs::systems::params::queues::queue;
use crate::ecs::systems::registry::{MAX_VALUE_BYTES, Registry};
use crate::ecs::systems::tables::{CHUNK_ROWS, Finder, Run, Tables};
use crate::ecs::systems::{Fault, Phases, Refusal, Time, mail};
use crate::{Command, Error, Handle, Problem, World};

pub(super) const UNDECLARED_TERM: Refusal = Refusal {
    system: None,
    component: None,
    target: Handle::NULL,
    fault: Fault::Field(Error::new("term", Problem::NotApplicable)),
};

/// The rows of one call, with everything that its terms declared. Pointers are valid until the call
/// returns.
pub struct Batch<'a, 'w> {
    pub(super) run: Run<'w>,
    pub(super) terms: &'a [Bound],
    pub(super) system: Option<&'a mut Open<'w>>,
}

/// The state that is shared by all calls in one job of a system.
pub(super) struct Open<'w> {
    job: &'w Job<'w>,
    writers: [Option<Writer<'w, u8>>; MAX_TERMS],
    commands: Writer<'w, Option<Command>>,
    message: *mut u8,
    /// The message's index in the queue.
    ordinal: usize,
}

#[repr(align(64))]
struct MessageBuffer(
    #[allow(dead_code, reason = "it is reached by pointer")] [u8; MAX_VALUE_BYTES],
);

impl<'w> Batch<'_, 'w> {
    /// The number of rows: one for a message, and zero for a system that has no terms about rows.
    pub fn rows(&self) -> usize {
        self.run.len
    }

    /// The world, for queries about stubs. Do not read components through it.
    pub fn world(&self) -> &'w World {
        World::of_scope(self.run.world)
    }

    /// The world's clock.
    pub fn time(&self) -> Time {
        Time::of(self.run.world)
    }

    /// The handle of a row.
    pub fn handle(&self, row: usize) -> Option<Handle> {
        (row < self.run.len).then(|| self.run.handle(self.run.start + row))
    }

    /// For each term, a pointer to its column, resource or message. It is null for other terms, and
    /// for an optional column that these rows lack.
    pub fn pointers(&self) -> impl Iterator<Item = *mut u8> {
        self.terms.iter().map(|&Bound { term, number, .. }| match term {
            Term::Column { of, .. } if self.run.signature >> number & 1 != 0 => {
                cell(&self.run, number, of)
            }
            Term::Resource(..) => self.run.world.runtime.resource(number),
            Term::Receive(_) => {
                self.system.as_ref().map_or(std::ptr::null_mut(), |open| open.message)
            }
            _ => std::ptr::null_mut(),
        })
    }

    /// The random bits that a Rust system's `Random` gives a row at its `draw`th draw, counted from
    /// zero.
    pub fn random(&self, row: usize, draw: u32) -> Result<u64, Refusal> {
        let (Open { job, ordinal, .. }, context) =
            (self.system.as_deref().ok_or(UNDECLARED_TERM)?, self.run.world.context);
        let key = context.draw(Purpose::Host, job.system.number, context.clock.frame);
        let key = key.then(self.handle(row).unwrap_or_default().to_bits()).then(*ordinal as u64);
        Ok(key.then(u64::from(draw) + 1).bits())
    }

    /// A component of another stub or entity, if that target matches.
    pub fn look_up(&self, of: Type, target: Handle) -> Result<Option<*mut u8>, Refusal> {
        let bound = self.find(|term| matches!(term, Term::LookUp(it, _) if it == of))?;
        let access =
            &self.system.as_ref().ok_or(UNDECLARED_TERM)?.job.system.effects.queries[bound.index];
        Ok(Tables(self.run.world).find(target, access).map(|run| cell(&run, bound.number, of)))
    }

    /// Sends a message.
    pub fn send(&mut self, target: Handle, message: Raw) -> Result<(), Refusal> {
        let (mut outbox, _) = self.outbox(Term::Send(message.of))?;
        let letter =
            outbox.add(mail::letter_bytes(message.of.packed_bytes())).ok_or(Fault::QUEUE_FULL)?;
        message.pack(mail::address(letter, target));
        Ok(())
    }

    /// Adds a component at the next sync point.
    pub fn add(&mut self, target: Handle, value: Raw) -> Result<(), Refusal> {
        let (mut outbox, bit) = self.outbox(Term::Edit(value.of))?;
        let record =
            outbox.add(Record::HEADER_BYTES + value.of.packed_bytes()).ok_or(Fault::QUEUE_FULL)?;
        value.pack(Record::write(record, target, Op::Add, bit));
        Ok(())
    }

    /// Removes a component at the next sync point.
    pub fn remove(&mut self, target: Handle, of: Type) -> Result<(), Refusal> {
        let (mut outbox, bit) = self.outbox(Term::Edit(of))?;
        fitted(queue(&mut outbox, target, Op::Remove, bit))
    }

    /// Creates an entity from one value for each `Create` term, in the order of the terms.
    pub fn create(&mut self, phases: Phases, values: &[Raw]) -> Result<(), Refusal> {
        let declared =
            self.terms.iter().map(|it| it.term).filter(|term| matches!(term, Term::Create(_)));
        let first =
            values.first().filter(|_| declared.eq(values.iter().map(|it| Term::Create(it.of))));
        let (mut outbox, _) = self.outbox(Term::Create(first.ok_or(UNDECLARED_TERM)?.of))?;
        let bytes: usize = values.iter().map(|value| value.of.packed_bytes()).sum();
        let Some([flags, packed @ ..]) = outbox.add(1 + bytes) else { return fitted(false) };
        *flags = phases.bits();
        values.iter().fold(0, |start, value| {
            value.pack(&mut packed[start..]);
            start + value.of.packed_bytes()
        });
        Ok(())
    }

    /// Destroys an entity, or requests a stub's despawn.
    pub fn destroy(&mut self, target: Handle) -> Result<(), Refusal> {
        fitted(queue(&mut self.outbox(Term::Entities)?.0, target, Op::Destroy, 0))
    }

    /// Makes a copy of an entity.
    pub fn clone_entity(&mut self, original: Handle) -> Result<(), Refusal> {
        fitted(queue(&mut self.outbox(Term::Entities)?.0, original, Op::Clone, 0))
    }

    /// Sets the phases that a stub or entity takes part in.
    pub fn set_phases(&mut self, target: Handle, phases: Phases) -> Result<(), Refusal> {
        fitted(queue(&mut self.outbox(Term::Entities)?.0, target, Op::SetPhases, phases.bits()))
    }

    /// Queues a command for the next step.
    pub fn submit(&mut self, command: Command) -> Result<(), Refusal> {
        self.find(|term| term == Term::Commands)?;
        let mut outbox = self.system.as_mut().ok_or(UNDECLARED_TERM)?.commands.appender();
        fitted(outbox.add(1).map(|slot| slot.fill(Some(command))).is_some())
    }

    fn find(&self, is_it: impl Fn(Term) -> bool) -> Result<Bound, Refusal> {
        self.terms.iter().copied().find(|bound| is_it(bound.term)).ok_or(UNDECLARED_TERM)
    }

    fn outbox(&mut self, wanted: Term) -> Result<(Appender<'_, u8>, u8), Refusal> {
        let Bound { number, index, .. } = self.find(|term| term == wanted)?;
        let Open { job, writers, .. } = self.system.as_deref_mut().ok_or(UNDECLARED_TERM)?;
        Ok((writers[index].get_or_insert_with(|| job.writer(index)).appender(), number))
    }
}

/// A pointer to a run's first value.
pub(super) fn cell(run: &Run, bit: u8, of: Type) -> *mut u8 {
    run.table.opaque(bit).wrapping_add(run.start * of.info().size)
}

fn fitted(did: bool) -> Result<(), Refusal> {
    if did { Ok(()) } else { Err(Fault::QUEUE_FULL.into()) }
}

struct System<F> {
    function: F,
    terms: Vec<Bound>,
    receives: Option<Type>,
    has_rows: bool,
}

pub(super) fn declare(
    function: impl Fn(&mut Batch) + Send + Sync + 'static,
    terms: &[Term],
    phase: Phases,
    registry: &mut Registry,
) -> Result<Declared, Refusal> {
    let (mut effects, mut bundle) = (Effects::default(), Vec::new());
    let terms = terms.iter().map(|term| term.bind(&mut effects, &mut bundle, registry));
    let mut terms = terms.collect::<Result<Vec<_>, _>>()?;
    if !bundle.is_empty() {
        let index = effects.add_outbox(Outgoing::Bundles(bundle))?;
        terms
            .iter_mut()
            .filter(|it| matches!(it.term, Term::Create(_)))
            .for_each(|it| it.index = index);
    }
    effects.rows.without |= u128::from(phase.bits());
    effects.rows.finish(registry)?;
    effects.check(registry)?;
    let receives =
        terms.iter().find_map(|it| if let Term::Receive(of) = it.term { Some(of) } else { None });
    let has_rows = receives.is_some() || terms.iter().any(|it| it.term.is_about_rows());
    Ok((Box::new(System { function, terms, receives, has_rows }), effects, has_rows))
}

impl<F: Fn(&mut Batch) + Send + Sync> Work for System<F> {
    unsafe fn run(&self, job: &Job) {
        let (tables, access) = (Tables(job.world), &job.system.effects.rows);
        let mut room = std::mem::MaybeUninit::<MessageBuffer>::uninit();
        let message = room.as_mut_ptr().cast();
        let mut open = Open {
            job,
            writers: [const { None }; _],
            commands: job.system.queues.commands.writer(job.part),
            message,
            ordinal: 0,
        };
        let mut call = |run, ordinal| {
            open.ordinal = ordinal;
            (self.function)(&mut Batch { run, terms: &self.terms, system: Some(&mut open) });
        };
        match (self.receives, &job.share) {
            (Some(of), _) => {
                let (finder, stride) =
                    (Finder::new(job.world, access), job.system.queues.letter_bytes);
                let letters =
                    job.letters().flat_map(|(first, all)| all.chunks_exact(stride).zip(first..));
                for (letter, ordinal) in letters {
                    let (target, packed) = mail::open(letter);
                    let Some(run) = finder.find(target, |&run| run) else { continue };
                    // SAFETY: the buffer holds the largest message, and the previous call has
                    // returned.
                    unsafe { unpack(of.info(), packed, message) };
                    call(run, ordinal);
                }
            }
            (None, Share::Chunks(chunks)) if self.has_rows => {
                let chunks = chunks.iter().map(|&(chunk, _)| (chunk, CHUNK_ROWS));
                tables.for_each_run(chunks, access, |&run| call(run, 0));
            }
            _ => call(tables.no_rows(), 0),
        }
    }
}
