//! Faults that certain reasoning shows no caller could see. They are not tried, and an answer counts them by name.

mod logged;
mod settled;

use serde::Serialize;

use crate::{Fault, Kind, Modules};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    /// An earlier line or a type has settled the check that it forces.
    SettledCheck,
    /// It spoils an argument that the function only logs.
    OnlyLogged,
    /// Its declaration has only moved.
    OnlyMoved,
}

impl std::fmt::Display for Filter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl Filter {
    /// A change to such code is still undone.
    pub fn of(fault: &Fault, modules: &dyn Modules) -> Option<Self> {
        if fault.kind == Kind::ChangeUndone {
            return None;
        }
        let is_settled = settled::holds(fault).then_some(Self::SettledCheck);
        is_settled.or_else(|| logged::holds(fault, modules).then_some(Self::OnlyLogged))
    }
}
