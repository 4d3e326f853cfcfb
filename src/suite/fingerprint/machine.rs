//! A machine's fingerprint takes in its actions with their requirements, and the signals of both.

use indexmap::IndexSet;

use super::{Digest, Fingerprints, Scope, spell};
use crate::model::{
    Action, ActionId, Assignment, CallCheck, Expression, Machine, Model, Port, Requirement, Source,
    State, Transition, Trigger, Variable,
};

impl Fingerprints<'_> {
    pub fn machine(&self, machine: &Machine) -> String {
        spell(self.machine_hash(machine))
    }

    pub(super) fn machine_hash(&self, machine: &Machine) -> u64 {
        let Machine {
            header,
            variables,
            states,
            initial,
            transitions,
            idles,
            call_checks,
            always,
            // These follow from the rest, or steer only which tests are made.
            spread: _,
            tracks: _,
            stands_for: _,
            choosing: _,
            invariants: _,
            criteria: _,
            walk: _,
            reset_cost: _,
            limit: _,
        } = machine;
        let (model, mut digest) = (self.model, self.digest());
        let actions: IndexSet<_> =
            transitions.iter().chain(idles).filter_map(Transition::action).collect();
        let all = machine.expressions().chain(actions.iter().flat_map(|&it| model.demands_on(it)));
        let signals = model.signals_behind(all.flat_map(Expression::places));
        let scope = Scope::Machine(&signals);
        digest.text(&header.name).index(initial.0);
        digest.each(variables, |digest, Variable { declared, initial, role, header: _ }| {
            digest.index(*role as usize).declared(declared);
            digest.each(initial, Digest::value);
        });
        digest.each(states, |digest, state| {
            let State {
                parent,
                initial,
                is_final,
                is_parallel,
                expect,
                header: _,
                children: _,
                track: _,
            } = state;
            [parent, initial]
                .into_iter()
                .for_each(|it| digest.each(it, |digest, it| _ = digest.index(it.0)));
            digest.flag(*is_final).flag(*is_parallel).expression_if_any(expect.as_ref(), scope);
        });
        digest.each(transitions, |digest, it| transition(digest, it, model, scope));
        digest.each(call_checks, |digest, CallCheck { action, state, condition }| {
            digest
                .text(&model[*action].header.name)
                .each(state, |digest, it| _ = digest.index(it.0));
            digest.expression(condition, scope);
        });
        digest.each(always, |digest, check| digest.expression(check, scope));
        digest.each(&actions, |digest, &id| action(digest, id, model, scope));
        digest.each(&signals, |digest, &id| {
            digest.each(&model[id].first, Digest::value);
            digest.expression(&model[id].value, scope);
        });
        digest.finish()
    }
}

fn transition(digest: &mut Digest, transition: &Transition, model: &Model, scope: Scope) {
    let Transition {
        sources,
        target,
        trigger,
        guard,
        assignments,
        expect,
        span: _,
        covers: _,
        cost: _,
        waiver: _,
    } = transition;
    digest.each(sources, |digest, Source { leaf, depth, written: _ }| {
        _ = digest.index(leaf.0).index(*depth)
    });
    digest.each(target, |digest, target| _ = digest.index(target.0));
    match trigger {
        Trigger::Plain => _ = digest.text("edge"),
        Trigger::Auto => _ = digest.text("auto"),
        Trigger::Wait(nanoseconds) => _ = digest.text("wait").number(*nanoseconds),
        Trigger::Call(call) => {
            digest.text("call").text(&model[call.action].header.name);
            digest.each(&call.arguments, |digest, it| digest.expression_if_any(it.as_ref(), scope));
        }
    }
    digest.expression_if_any(guard.as_ref(), scope);
    digest.each(assignments, |digest, Assignment { variable, value, span: _ }| {
        digest.index(*variable).expression(value, scope);
    });
    digest.expression_if_any(expect.as_ref(), scope);
}

fn action(digest: &mut Digest, id: ActionId, model: &Model, scope: Scope) {
    let Action { inputs, outputs, requires, requirements, period, .. } = &model[id];
    let list = |digest: &mut Digest, all: &[Expression]| {
        digest.each(all, |digest, it| digest.expression(it, scope))
    };
    for ports in [inputs, outputs] {
        digest.each(ports, |digest, Port { header, declared, default }| {
            digest.text(&header.name).declared(declared);
            digest.expression_if_any(default.as_ref(), scope);
        });
    }
    list(digest, requires);
    digest.each(period, |digest, period| _ = digest.number(*period));
    digest.each(requirements, |digest, &id| {
        let Requirement { given, when, then, otherwise, .. } = &model[id];
        digest.flag(given.is_empty()).expression_if_any(when.as_ref(), scope);
        list(digest, then);
        list(digest, otherwise);
    });
}
