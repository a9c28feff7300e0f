//! The script API for props, which the world asks the game to convert between dummy and real.

use godot::prelude::*;
use throng::demand::{Blockers, Order, Prop, PropForm, Verdict};
use throng::{Command, World};

use super::Throng;
use crate::convert::{flag_names, flags_of, integer, name_of, named, to_godot};

fn describe(world: &World, prop: &Prop) -> VarDictionary {
    let (facts, name) =
        (world.prop(prop.id), |form: Option<PropForm>| form.map(name_of).unwrap_or_default());
    let other_form =
        if facts.form == Some(PropForm::Real) { PropForm::Dummy } else { PropForm::Real };
    let verdict = facts.verdict(other_form);
    let blocked_by = if let Verdict::Blocked(first) = verdict { first } else { Blockers::empty() };
    vdict! {
        "prop" => prop.id as i64, "position" => to_godot(prop.position), "archetype" => prop.archetype,
        "real_m" => prop.real_m, "form" => name(facts.form), "representation" => name(facts.representation),
        "pending" => name(facts.pending), "serial" => facts.serial, "verdict" => name_of(verdict),
        "blockers" => &flag_names(facts.blockers, Blockers::host),
        "blocked_by" => &flag_names(blocked_by, Blockers::host).get(0).unwrap_or_default(),
    }
}

#[godot_api(secondary)]
impl Throng {
    /// Returns a prop of the scene file. The keys are `prop`, `position`, `archetype`, `real_m`, `form` ("dummy" or "real"),
    /// `representation` (the form that the game has), `pending` (the form that was requested), `serial` and `blockers`.
    /// `verdict` says whether it may change to its other form, and if that is "blocked", `blocked_by` says why.
    #[func]
    fn get_prop(&mut self, prop: i64) -> VarDictionary {
        self.ask(|world| {
            let found = world.demand().props.iter().find(|it| it.id == prop as u64);
            Ok(describe(world, found.ok_or_else(|| format!("no prop has the id {prop}"))?))
        })
    }

    /// Returns every prop, as [method get_prop] does.
    #[func]
    fn get_props(&mut self) -> Array<VarDictionary> {
        self.ask(|world| Ok(world.demand().props.iter().map(|it| describe(world, it)).collect()))
    }

    /// Answers a `convert_prop` event. If the game has not converted the prop, the request is repeated later.
    #[func]
    fn resolve_prop(&mut self, prop: i64, serial: i64, is_converted: bool) -> bool {
        self.submit(|_| {
            Ok(Command::Demand(Order::ResolveProp {
                prop: prop as u64,
                serial: integer("serial", serial)?,
                is_converted,
            }))
        })
    }

    /// Reports what the game has for a prop, if that changed without a request: "dummy", "real", or "" for nothing.
    #[func]
    fn report_prop(&mut self, prop: i64, form: GString) -> bool {
        self.submit(|_| {
            let form = (!form.is_empty())
                .then(|| named("form", &form, &[PropForm::Dummy, PropForm::Real]));
            Ok(Command::Demand(Order::ReportProp {
                prop: prop as u64,
                representation: form.transpose()?,
            }))
        })
    }

    /// Replaces the game's reasons not to convert a prop, such as "damaged", "held", or its own "host_0" to "host_31".
    #[func]
    fn set_prop_blockers(&mut self, prop: i64, names: PackedStringArray) -> bool {
        self.submit(|_| {
            Ok(Command::Demand(Order::SetPropBlockers {
                prop: prop as u64,
                blockers: flags_of("a blocker", &names, Blockers::host)?,
            }))
        })
    }
}
