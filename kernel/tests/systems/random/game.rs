//! Random games: a set of systems, and what the host does between steps. Their arithmetic is not
//! commutative, so any two effects that change places change the result.

use std::sync::Arc;

use throng::systems::*;
use throng::*;

pub const COMPONENTS: usize = 4;
/// The component that vehicles cannot have.
pub const PEOPLE_ONLY: usize = D::INDEX;
/// What every new stub has as its first component.
pub const BIRTH_VALUE: u64 = 77;

pub fn mix(first: u64, second: u64) -> u64 {
    let product = (first ^ first >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(second);
    (product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(23)
}

pub struct Dice(pub u64);

impl Dice {
    pub fn bits(&mut self) -> u64 {
        self.0 = mix(self.0, 1);
        self.0
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// A component, message or resource that holds one number.
pub trait Value: Component {
    const INDEX: usize;

    fn new(value: u64) -> Self;

    fn get(&self) -> u64;

    fn stir(&mut self, other: u64) {
        *self = Self::new(mix(self.get(), other));
    }
}

macro_rules! values {
    ($($(#[$layout:meta])* $name:ident $index:literal $spare:ty;)*) => {$(
        #[derive(Component)]
        $(#[$layout])*
        pub struct $name($spare, u64);

        impl Value for $name {
            const INDEX: usize = $index;

            fn new(value: u64) -> Self {
                Self(Default::default(), value)
            }

            fn get(&self) -> u64 {
                self.1
            }
        }
    )*};
}

values! {
    A 0 [u8; 0];
    B 1 u8;
    C 2 [u32; 7];
    #[repr(align(64))] D 3 bool;
    M 0 [u8; 0];
    N 1 u16;
    R 0 u8;
    S 1 u8;
}

/// Evaluates `$body` with `$type` as the component of this index.
macro_rules! with_component {
    ($index:expr, $type:ident => $body:expr) => {
        with_component!($index, $type => $body, 0 A 1 B 2 C 3 D)
    };
    ($index:expr, $type:ident => $body:expr, $($number:literal $name:ident)*) => {
        match $index {
            $($number => {
                type $type = $name;
                $body
            })*
            _ => unreachable!(),
        }
    };
}

macro_rules! fillers {
    ($world:ident: $($name:ident)*) => {$(
        #[derive(Component)]
        struct $name;
        $world.register::<$name>().unwrap();
    )*};
}

pub fn register(world: &mut World) {
    world.give_new_stubs(KindSet::all(), A::new(BIRTH_VALUE)).unwrap();
    world.register::<B>().unwrap();
    // These put the next two in different bytes of a stub's presence bits.
    fillers!(world: F2 F3 F4 F5 F6);
    world.register::<C>().unwrap();
    world.register_for::<D>(KindSet::PEOPLE).unwrap();
    world.set_resource(R::new(0)).unwrap();
    world.set_resource(S::new(0)).unwrap();
}

pub fn values_of(world: &World, handle: Handle) -> [Option<u64>; COMPONENTS] {
    std::array::from_fn(|index| with_component!(index, T => world.get::<T>(handle).map(T::get)))
}

pub fn resources_of(world: &World) -> [u64; 2] {
    [world.resource::<R>().unwrap().get(), world.resource::<S>().unwrap().get()]
}

macro_rules! forms {
    ($($form:ident)*) => {
        /// What a system does: see [`Spec::add_as`].
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Form { $($form),* }

        pub const FORMS: &[Form] = &[$(Form::$form),*];
    };
}

forms! {
    Rows Slices Optional With Without People Peek PeekApart Poke Scan ScanSome Fold Scale
    Send Receive Relay Note Edit Create Entities Leave
}

/// The indices of the types that a system uses.
#[derive(Clone, Copy, Debug)]
pub struct Types {
    pub x: usize,
    pub y: usize,
    pub message: usize,
    pub reply: usize,
    pub resource: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub form: Form,
    /// Which of the sets of types it has.
    pub cast: usize,
    pub phase: Phase,
    pub salt: u64,
    pub is_serial: bool,
    pub is_before_sync: bool,
}

/// The stubs and entities that systems aim at. More of them are stale with every step.
#[derive(Clone)]
pub struct Targets(pub Arc<[Handle]>);

impl Targets {
    pub fn pick(&self, value: u64) -> Handle {
        self.0[(value >> 16) as usize % self.0.len()]
    }
}

/// Some of the phases in `used`, and all the others: more sets would only take more tables.
pub fn some_phases(used: Phases, bits: u64) -> Phases {
    Phases::from_bits_truncate((bits >> 40) as u8) | !used
}

impl Spec {
    pub fn random(dice: &mut Dice, phases: &[Phase]) -> Self {
        let of_messages = [Form::Send, Form::Send, Form::Receive, Form::Relay, Form::Note];
        Self {
            form: match dice.below(8) {
                0 | 1 => dice.pick(&of_messages),
                // It holds back only some archetypes, which spreads later systems over waves.
                2 => Form::ScanSome,
                _ => dice.pick(FORMS),
            },
            cast: dice.below(4),
            phase: dice.pick(phases),
            salt: dice.bits(),
            is_serial: dice.below(8) == 0,
            is_before_sync: dice.below(8) == 0,
        }
    }

    pub fn types(&self) -> Types {
        let [x, y, message, reply, resource] =
            [[0, 1, 0, 1, 0], [1, 2, 1, 0, 1], [2, 3, 0, 0, 1], [3, 0, 1, 0, 0]][self.cast];
        Types { x, y, message, reply, resource }
    }

    pub fn receives(&self, message: usize) -> bool {
        matches!(self.form, Form::Receive | Form::Relay | Form::Note)
            && self.types().message == message
    }

    pub fn add(&self, world: &mut World, targets: &Targets, used: Phases) {
        let add = [
            Self::add_as::<A, B, M, N, R>,
            Self::add_as::<B, C, N, M, S>,
            Self::add_as::<C, D, M, M, S>,
            Self::add_as::<D, A, N, M, R>,
        ];
        add[self.cast](*self, world, targets.clone(), used).unwrap();
        if self.is_before_sync {
            world.add_sync_point(self.phase).unwrap();
        }
    }

    fn add_as<X: Value, Y: Value, In: Value, Out: Value, Z: Value>(
        self,
        world: &mut World,
        targets: Targets,
        used: Phases,
    ) -> Result<(), Refusal> {
        let (salt, mut options) = (self.salt, SystemOptions::default());
        options.is_serial = self.is_serial;
        macro_rules! by_form {
            ($($form:ident => $system:expr,)*) => {
                match self.form {
                    $(Form::$form => world.add_system_with(self.phase, $system, options),)*
                }
            };
        }
        by_form! {
            Rows => |x: &mut X, y: &Y| x.stir(y.get()),
            Slices => move |xs: &mut [X], ys: Option<&[Y]>, handles: Handles| {
                for (row, (x, handle)) in xs.iter_mut().zip(handles.iter()).enumerate() {
                    x.stir(ys.map_or(salt, |ys| ys[row].get()) ^ handle.to_bits());
                }
            },
            Optional => move |x: Option<&mut X>, y: Option<&Y>| {
                x.into_iter().for_each(|x| x.stir(y.map_or(salt, Y::get)));
            },
            With => move |x: &mut X, _: With<Y>| x.stir(salt),
            Without => move |x: &mut X, _: Without<Y>| x.stir(salt),
            People => |x: &mut X, stub: StubRef, _: With<Person>| x.stir(stub.handle().to_bits()),
            Peek => move |x: &mut X, others: Query<&Y>| {
                x.stir(others.get(targets.pick(x.get())).map_or(salt, Y::get));
            },
            PeekApart => move |x: &mut X, _: Without<Y>, others: Query<(&X, With<Y>)>| {
                x.stir(others.get(targets.pick(x.get())).map_or(salt, |(other, _)| other.get()));
            },
            Poke => move |x: &X, mut others: Query<&mut Y>| {
                others.get_mut(targets.pick(x.get())).into_iter().for_each(|y| y.stir(x.get()));
            },
            Scan => |mut all: Query<&mut X>, start: Res<Z>| {
                all.iter_mut().fold(start.get(), |last, x| {
                    x.stir(last);
                    x.get()
                });
            },
            ScanSome => move |mut some: Query<(&mut X, With<Y>)>| {
                some.iter_mut().fold(salt, |last, (x, _)| {
                    x.stir(last);
                    x.get()
                });
            },
            Fold => |x: &X, mut sum: ResMut<Z>| sum.stir(x.get()),
            Scale => |x: &mut X, by: Res<Z>| x.stir(by.get()),
            Send => move |x: &X, mut post: Sender<In>| {
                let value = mix(x.get(), salt);
                post.send(targets.pick(value), In::new(value));
            },
            Receive => |message: Message<In>, x: &mut X| x.stir(message.get()),
            Relay => move |message: Message<In>, x: &X, mut post: Sender<Out>| {
                let value = mix(x.get(), message.get());
                if value.is_multiple_of(2) {
                    post.send(targets.pick(value), Out::new(value));
                }
            },
            Note => |message: Message<In>, own: Handle, _: Without<X>, mut edit: Edit<Y>| {
                edit.add(own, Y::new(message.get()));
            },
            Edit => move |x: &X, mut edit: Edit<Y>| {
                let value = mix(x.get(), salt);
                match value % 8 {
                    0 | 1 => _ = edit.add(targets.pick(value), Y::new(value)),
                    2 | 3 => _ = edit.remove(targets.pick(value)),
                    _ => {}
                }
            },
            Create => move |x: &X, mut create: Create<(Y, X)>| {
                let value = mix(x.get(), salt);
                if value.is_multiple_of(32) {
                    create.spawn_in(some_phases(used, value), (Y::new(value), X::new(!value)));
                }
            },
            Entities => move |x: &X, own: Handle, mut entities: Entities| {
                let value = mix(x.get(), salt);
                match value % 64 {
                    0 => _ = entities.destroy(own),
                    1 => _ = entities.destroy(targets.pick(value)),
                    2 | 3 => _ = entities.clone_entity(targets.pick(value)),
                    4..8 => _ = entities.set_phases(targets.pick(value), some_phases(used, value)),
                    _ => {}
                }
            },
            Leave => move |x: &mut X| {
                x.stir(salt);
                !x.get().is_multiple_of(16)
            },
        }
    }
}

/// A change of structure, or a message.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Spawn([Option<u64>; COMPONENTS], Phases),
    Clone(Handle),
    Destroy(Handle),
    Add(Handle, usize, u64),
    Remove(Handle, usize),
    SetPhases(Handle, Phases),
    Leave(Handle, Phases),
    Send(Handle, usize, u64),
}

impl Change {
    pub fn random_spawn(dice: &mut Dice, phases: Phases) -> Self {
        Self::Spawn(std::array::from_fn(|_| (dice.below(4) > 0).then(|| dice.bits())), phases)
    }

    pub fn random(dice: &mut Dice, target: Handle, used: Phases) -> Self {
        let (index, value) = (dice.below(COMPONENTS), dice.bits());
        match dice.below(12) {
            0 => Self::random_spawn(dice, some_phases(used, value)),
            1 => Self::Clone(target),
            2 => Self::Destroy(target),
            3..6 => Self::Add(target, index, value),
            6..9 => Self::Remove(target, index),
            9 => Self::SetPhases(target, some_phases(used, value)),
            _ => Self::Send(target, index % 2, value),
        }
    }

    /// Makes it as the host. Gives the handle of what it created, or else null.
    pub fn ask(self, world: &mut World) -> Result<Handle, Refusal> {
        match self {
            Self::Spawn(values, phases) => {
                let mut builder = world.build_entity().in_phases(phases);
                for (index, value) in values.into_iter().enumerate() {
                    let Some(value) = value else { continue };
                    builder = with_component!(index, T => builder.with(T::new(value)));
                }
                return builder.spawn();
            }
            Self::Clone(original) => return Ok(world.clone_entity(original, 1)?[0]),
            Self::Destroy(target) => world.destroy(target)?,
            Self::Add(target, index, value) => {
                with_component!(index, T => world.add(target, T::new(value)))?
            }
            Self::Remove(target, index) => with_component!(index, T => world.remove::<T>(target))?,
            Self::SetPhases(target, phases) => world.set_phases(target, phases)?,
            Self::Send(target, 0, value) => world.send(target, M::new(value))?,
            Self::Send(target, _, value) => world.send(target, N::new(value))?,
            Self::Leave(..) => unreachable!("only a system leaves by its result"),
        }
        Ok(Handle::NULL)
    }
}
