//! A world's direct calls on components, for foreign types. Each behaves like the [`World`] method
//! of the same name.

use super::batch::cell;
use super::terms::{Bound, MAX_TERMS, Term, host_bit};
use super::{Batch, batch, terms};
use crate::base::error::at_most;
use crate::ecs::foreign::{Raw, Type, unpack};
use crate::ecs::systems::changes::record::Op;
use crate::ecs::systems::effects::Access;
use crate::ecs::systems::facade::Link;
use crate::ecs::systems::tables::Tables;
use crate::ecs::systems::{Fault, Phases, Refusal, SystemOptions};
use crate::{Handle, KindSet, Phase, World};

/// A world, for code that declares its types at run time.
#[derive(Debug)]
pub struct Foreign<'w>(pub &'w mut World);

#[allow(missing_docs, reason = "each behaves like the world's method")]
impl<'w> Foreign<'w> {
    pub fn register(&mut self, of: Type, kinds: KindSet) -> Result<u8, Refusal> {
        self.0.check_can_register()?;
        let bit = self.0.runtime.registry.components.enter_foreign(of)?;
        self.0.add_columns(bit, kinds);
        Ok(bit)
    }

    pub fn give_new_stubs(&mut self, kinds: KindSet, value: Raw) -> Result<(), Refusal> {
        let bit = self.register(value.of, kinds)?;
        self.0.fill_blanks(bit, kinds, &value.packed());
        Ok(())
    }

    pub fn set_resource(&mut self, value: Raw) -> Result<(), Refusal> {
        if self.0.runtime.registry.resources.find_foreign(value.of).is_none() {
            self.0.check_can_register()?;
        }
        let number = self.0.runtime.registry.resources.enter_foreign(value.of)?;
        self.0.allocate_resource(number);
        self.0.unpack_resource(number, &value.packed());
        Ok(())
    }

    pub fn resource(&self, of: Type) -> Option<*mut u8> {
        let runtime = &self.0.runtime;
        runtime.registry.resources.find_foreign(of).map(|number| runtime.resource(number))
    }

    pub fn add_system(
        &mut self,
        phase: Phase,
        terms: &[Term],
        function: impl Fn(&mut Batch) + Send + Sync + 'static,
        options: SystemOptions,
    ) -> Result<(), Refusal> {
        at_most("terms", terms.len(), MAX_TERMS as u32).map_err(Fault::Field)?;
        self.0.add_work(options.name.unwrap_or("system"), phase, options, |flag, registry| {
            batch::declare(function, terms, flag, registry)
        })
    }

    /// Creates `count` entities with these types. `values` yields the first entity's values in the
    /// order of the types, then the next entity's.
    pub fn spawn_batch<'a>(
        self,
        (phases, types, count): (Phases, &[Type], usize),
        mut values: impl Iterator<Item = Raw<'a>>,
    ) -> Result<&'w [Handle], Refusal> {
        let (mut bits, mut signature) = (Vec::new(), u128::from(phases.skips()?));
        for &of in types {
            signature |= 1 << terms::include(&self.0.runtime.registry, of, &mut bits)?;
        }
        self.0.activate();
        self.0.runtime.check_room(signature, count)?;
        let mut packed = vec![0; types.iter().map(|of| of.packed_bytes()).sum()];
        self.0.list_created(|world, created| {
            for _ in 0..count {
                types.iter().zip(values.by_ref()).fold(0, |start, (&of, value)| {
                    assert_eq!(value.of, of);
                    value.pack(&mut packed[start..]);
                    start + of.packed_bytes()
                });
                created.push(world.runtime.spawn_packed(phases, &bits, &packed)?);
            }
            Ok(())
        })
    }

    pub fn add(&mut self, target: Handle, value: Raw) -> Result<(), Refusal> {
        let bit = host_bit(&self.0.runtime.registry, value.of)?;
        self.0.add_packed(target, bit, value.of.packed_bytes()).map(|room| value.pack(room))
    }

    pub fn remove(&mut self, target: Handle, of: Type) -> Result<(), Refusal> {
        self.0.plan(target, Op::Remove, host_bit(&self.0.runtime.registry, of)?)
    }

    pub fn send(&mut self, target: Handle, message: Raw) -> Result<(), Refusal> {
        let number = self.0.runtime.registry.messages.find_foreign(message.of);
        let number = number.ok_or(Fault::NoMessage.of(message.of.info().name))?;
        self.0.send_packed(target, number, message.of.packed_bytes()).map(|room| message.pack(room))
    }

    pub fn get(&self, target: Handle, of: Type) -> Result<Option<*mut u8>, Refusal> {
        let bit = host_bit(&self.0.runtime.registry, of)?;
        Ok(self.0.row_with(target, bit).map(|run| cell(&run, bit, of)))
    }

    /// Calls `each` for every run of rows that match.
    pub fn query(
        &mut self,
        terms: &[Term],
        mut each: impl FnMut(&mut Batch),
    ) -> Result<(), Refusal> {
        at_most("terms", terms.len(), MAX_TERMS as u32).map_err(Fault::Field)?;
        let (registry, mut access) = (&self.0.runtime.registry, Access::default());
        let mut bound = [Bound { term: Term::Commands, number: 0, index: 0 }; MAX_TERMS];
        for (bound, term) in bound.iter_mut().zip(terms) {
            *bound = term.bind_to_rows(&mut access, registry)?;
        }
        access.finish(registry)?;
        let terms = &bound[..terms.len()];
        Tables(self.0.scope())
            .runs(access)
            .for_each(|run| each(&mut Batch { run, terms, system: None }));
        Ok(())
    }

    pub fn facade(&self, target: Handle, of: Type) -> Result<Facade, Refusal> {
        Ok(Facade(Link::new(self.0.scope(), target, host_bit(&self.0.runtime.registry, of)?)?, of))
    }
}

/// The untyped form of [`systems::Facade`](crate::systems::Facade).
#[derive(Debug)]
pub struct Facade(Link, Type);

#[allow(missing_docs, reason = "each is as the typed facade's")]
impl Facade {
    pub fn of(&self) -> Type {
        self.1
    }

    /// Reads the component into `slot`. Returns whether the target has it.
    ///
    /// # Safety
    /// `slot` must have room for a value, and nothing else may access it during the call.
    pub unsafe fn read(&self, slot: *mut u8) -> bool {
        // SAFETY: the caller guarantees that `slot` is valid and exclusive.
        self.0.read(|packed| unsafe { unpack(self.1.info(), packed, slot) }).is_some()
    }

    pub fn write(&self, value: Raw) -> Result<(), Refusal> {
        if value.of != self.1 {
            return Err(Fault::Absent.of(value.of.info().name));
        }
        self.0.write((self.1.info().name, self.1.packed_bytes()), |room| value.pack(room))
    }

    pub fn call(&self, message: Raw) -> Result<(), Refusal> {
        let label = (message.of.info().name, message.of.packed_bytes());
        self.0.call(|key| key.1 == Some(message.of), label, |room| message.pack(room))
    }
}
