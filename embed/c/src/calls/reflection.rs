//! Reading and setting components by name, for a tool that does not know their types.

use super::world::WORLDS;
use crate::boundary::failure::{Wrong, guard};
use crate::boundary::params::{In, Out};
use crate::mirror::all::*;

fn path_and_value(value: &In<FieldValue>) -> Result<(&str, throng::systems::Value<'_>), Wrong> {
    value.get("value")?.path_and_value().map_err(|wrong| wrong.within("value"))
}

/// Lends the components that a world has registered, in any language.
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

/// Lends copies of the components of a stub or entity.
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

/// Lends copies of the resources.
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

/// Sets one value of a component at the next sync point. A number of another type will do if the field
/// holds it exactly.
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

/// The same for a resource, which changes at once.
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
