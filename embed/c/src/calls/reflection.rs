//! Reading and setting components by name, for tools that do not know the types.

use super::world::WORLDS;
use crate::boundary::failure::{BadArgument, guard};
use crate::boundary::params::{In, Out};
use crate::mirror::all::*;

fn path_and_value(
    value: &In<FieldValue>,
) -> Result<(&str, throng::systems::Value<'_>), BadArgument> {
    value.get("value")?.path_and_value().map_err(|error| error.within("value"))
}

/// Returns the components registered in a world, from any language. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_components(
    world: WorldId,
    components: Out<List<ComponentInfo>>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let all: Vec<_> = held.world.components().collect();
            components.open("components")?.put(held.lent.twin(&all, held.axes))
        })
    })
}

/// Returns copies of the components of a stub or entity. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_inspect(
    world: WorldId,
    target: Handle,
    components: Out<List<Inspected>>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let all = held.world.inspect(target.into())?;
            components.open("components")?.put(held.lent.twin(&all, held.axes))
        })
    })
}

/// Returns copies of the resources. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_inspect_resources(
    world: WorldId,
    resources: Out<List<Inspected>>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let all = held.world.inspect_resources();
            resources.open("resources")?.put(held.lent.twin(&all, held.axes))
        })
    })
}

/// Sets one field of a component at the next sync point. A number of another type is accepted if the
/// field can hold it exactly.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_field(
    world: WorldId,
    target: Handle,
    component: Name,
    value: In<FieldValue>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (path, value) = path_and_value(&value)?;
            Ok(held.world.set_field(target.into(), &component.get("component")?, path, value)?)
        })
    })
}

/// Sets one field of a resource immediately. A number of another type is accepted if the field can hold
/// it exactly.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_resource_field(
    world: WorldId,
    resource: Name,
    value: In<FieldValue>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (path, value) = path_and_value(&value)?;
            Ok(held.world.set_resource_field(&resource.get("resource")?, path, value)?)
        })
    })
}
