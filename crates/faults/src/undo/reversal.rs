//! Undoes some hunks, brings back what their old code needs, and checks that the result would load.

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use acm_base::prose::code;
use acm_source::{Span, is_script};

use super::excerpt::Excerpt;
use super::hunks::{Hunk, paired, place_of};
use super::modules::{Modules, is_lost, statement};
use super::version::{Unit, Version};
use super::{Before, apart, revival};
use crate::bindings::MOST_STEPS;
use crate::words::{quoted, without_comments};
use crate::{Edit, FaultEdit};

pub(super) struct Reversal {
    pub edits: Vec<Edit>,
    /// The same change as one edit of a piece that can be written twice.
    pub switch: Option<Edit>,
    pub shown: FaultEdit,
    /// An input that tells the two versions apart.
    pub case: String,
}

pub(super) enum Failure {
    /// The code does the same either way.
    NoChange,
    Invalid,
    Undeclared(String),
    Gone(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Undeclared(name) => write!(formatter, "it uses {}, which is gone", code(name)),
            Self::Gone(module) => {
                write!(formatter, "what it imports from {} is gone", code(module))
            }
            Self::NoChange | Self::Invalid => {
                write!(formatter, "it does not fit the code around it")
            }
        }
    }
}

pub(super) struct Reverser<'r> {
    pub file: &'r Before<'r>,
    pub old: &'r Version,
    pub new: &'r Version,
    pub hunks: &'r [Hunk],
    modules: &'r dyn Modules,
    /// The members of classes that only the base has.
    gone_members: Vec<&'r Unit>,
}

/// Below this many bytes for all of its hunks together, each hunk is undone in the whole file.
const MOST_BYTES_TO_READ: usize = 1 << 18;

impl<'r> Reverser<'r> {
    pub fn new(
        file: &'r Before<'r>,
        (old, new): (&'r Version, &'r Version),
        hunks: &'r [Hunk],
        modules: &'r dyn Modules,
    ) -> Self {
        let kept: HashSet<&Vec<String>> = new.units.iter().map(|unit| &unit.names).collect();
        let gone = old.units.iter().filter(|it| it.member.is_some() && !kept.contains(&it.names));
        Self { file, old, new, hunks, modules, gone_members: gone.collect() }
    }

    /// `main` is the hunk that the words are about.
    pub fn reverse(&self, main: usize, choice: &BTreeSet<usize>) -> Result<Reversal, Failure> {
        let chosen: Vec<&Hunk> = choice.iter().map(|&index| &self.hunks[index]).collect();
        if let Some(module) = chosen.iter().find_map(|hunk| hunk.gone.clone()) {
            return Err(Failure::Gone(module));
        }
        let mut edits: Vec<Edit> =
            chosen.iter().flat_map(|hunk| hunk.edits.iter().cloned()).collect();
        let own_edits = edits.len();
        edits.extend(self.members_for(&chosen));
        let is_costly = self.hunks.len() * self.new.text.len() > MOST_BYTES_TO_READ;
        if is_costly
            && edits.len() == own_edits
            && let Some(reversal) = self.in_an_excerpt(&self.hunks[main], &chosen, &edits)
        {
            return Ok(reversal);
        }
        let undone = self.with_declarations(&mut edits)?;
        if !self.new.has_room_for_code && edits.iter().any(|edit| edit.text.starts_with(';')) {
            return Err(Failure::Invalid);
        }

        let loads = chosen.iter().find_map(|hunk| hunk.loads.clone());
        if loads.is_none()
            && (undone.shape.is_same(&self.new.shape) || self.only_declares(&chosen, &undone))
        {
            return Err(Failure::NoChange);
        }
        let revived = self.with_deleted_files(&undone)?;
        let is_in_one_place = edits.len() == own_edits && loads.is_none() && revived.is_none();
        let edits = revived.map_or(edits, |edit| vec![edit]);
        let switch = if is_in_one_place { as_switch(self.new, &undone) } else { None };
        let (shown, case) = self.contrast(&self.hunks[main], None);
        Ok(Reversal { edits, switch, shown, case: loads.unwrap_or(case) })
    }

    /// Returns `None` wherever the rest of the file could have a say.
    fn in_an_excerpt(&self, main: &Hunk, chosen: &[&Hunk], edits: &[Edit]) -> Option<Reversal> {
        let source = self.file.now;
        if !is_script(&source.path) || chosen.iter().any(|hunk| hunk.loads.is_some()) {
            return None;
        }
        let span = edits.iter().fold(main.span, |all, edit| all.merge(edit.span));
        let excerpt = Excerpt::around(source, self.new, span)?;
        let undone = self.edited(edits, Some(&excerpt))?;
        let is_plain = excerpt.fits(&undone, self.new)
            && !undone.shape.is_same(&excerpt.new.shape)
            && !self.only_declares(chosen, &undone)
            && revival::with_deleted_files(&source.path, &undone.text, self.modules).is_none();
        let switch = excerpt.outward(as_switch(&excerpt.new, &undone).filter(|_| is_plain)?)?;
        let (shown, case) = self.contrast(main, Some(&excerpt));
        Some(Reversal { edits: edits.to_vec(), switch: Some(switch), shown, case })
    }

    /// The whole change as one edit, where the undone code imports files that are deleted.
    fn with_deleted_files(&self, undone: &Version) -> Result<Option<Edit>, Failure> {
        let path = &self.file.now.path;
        let Some(text) = revival::with_deleted_files(path, &undone.text, self.modules) else {
            return Ok(None);
        };
        if Version::read(path, &text).is_none_or(|revived| revived.errors > undone.errors) {
            return Err(Failure::Invalid);
        }
        Ok(Some(Edit::new(Span::new(0, self.new.text.len() as u32), text)))
    }

    /// Describes a hunk that cannot be undone.
    pub fn untried(&self, index: usize) -> Reversal {
        let (shown, case) = self.contrast(&self.hunks[index], None);
        Reversal { edits: self.hunks[index].edits.clone(), switch: None, shown, case }
    }

    fn edited(&self, edits: &[Edit], excerpt: Option<&Excerpt>) -> Option<Version> {
        let text = match excerpt {
            Some(it) => Edit::apply_to_whole(&it.edits_within(edits), &it.new.text),
            None => Edit::apply_to_whole(edits, &self.new.text),
        };
        Version::read(&self.file.now.path, &text)
    }

    /// A name that nothing declares would crash any test, which would then seem to have caught something.
    fn with_declarations(&self, edits: &mut Vec<Edit>) -> Result<Version, Failure> {
        for _ in 0..MOST_STEPS {
            let undone = self.edited(edits, None).ok_or(Failure::Invalid)?;
            let is_usual = |name: &&String| {
                self.new.globals.contains(*name) || self.old.globals.contains(*name)
            };
            let missing: Vec<&String> =
                undone.globals.iter().filter(|name| !is_usual(name)).collect();
            if missing.is_empty() {
                let is_valid = undone.errors <= self.new.errors.max(self.old.errors);
                return if is_valid { Ok(undone) } else { Err(Failure::Invalid) };
            }
            for name in missing {
                let edit = self.declaration_of(name)?;
                if !edits.contains(&edit) {
                    // What a declaration needs goes before it.
                    edits.insert(0, edit);
                }
            }
        }
        Err(Failure::Invalid)
    }

    fn declaration_of(&self, name: &str) -> Result<Edit, Failure> {
        let (file, old, new) = (self.file, self.old, self.new);
        let (place, text) = match (old.links.get(name), old.declares(name)) {
            (Some(link), _) if is_lost(self.modules, file.path, &link.import) => {
                return Err(Failure::Gone(link.import.module.clone()));
            }
            (Some(link), _) => (
                new.first_statement,
                statement(name, &link.import, link.is_required, file.path, &file.now.path),
            ),
            (None, Some(unit)) => {
                (place_of(unit, &paired(old, new), new), old.slice(unit.span).to_owned())
            }
            (None, None) => return Err(Failure::Undeclared(name.to_owned())),
        };
        Ok(Edit::new(Span::empty(place), format!(";{text};")))
    }

    /// The members of a class that are gone and that the old code names, also through each other.
    fn members_for(&self, chosen: &[&Hunk]) -> Vec<Edit> {
        let mut gone = self.gone_members.clone();
        let mut old_code: String = chosen.iter().map(|hunk| hunk.before.as_str()).collect();
        let mut edits = Vec::new();
        let is_named = |code: &str, own: &str| {
            code.contains(&format!(".{own}")) || code.contains(&format!("#{own}"))
        };
        while let Some(at) = gone
            .iter()
            .position(|it| it.member.as_ref().is_some_and(|(_, own)| is_named(&old_code, own)))
        {
            let unit = gone.remove(at);
            let class =
                unit.member.as_ref().and_then(|(class, _)| self.new.declares(class)?.body_start);
            edits.extend(class.map(|at| {
                Edit::new(Span::empty(at + 1), format!("{};", self.old.slice(unit.span)))
            }));
            old_code += self.old.slice(unit.span);
        }
        edits
    }

    /// Whether it only brings back a variable for another hunk's old code to use.
    fn only_declares(&self, chosen: &[&Hunk], undone: &Version) -> bool {
        let [hunk] = chosen else { return false };
        let is_declaration = ["const ", "let ", "var ", "function "]
            .iter()
            .any(|word| hunk.before.starts_with(word));
        let is_idle =
            |name: &String| !self.old.unused.contains(name) && !self.new.unused.contains(name);
        hunk.span.is_empty() && is_declaration && undone.unused.iter().any(is_idle)
    }

    /// The two versions of a hunk, cut down to what differs, and a case that tells them apart.
    fn contrast(&self, hunk: &Hunk, excerpt: Option<&Excerpt>) -> (FaultEdit, String) {
        let line = self.new.line_of(hunk.span.start);
        if hunk.is_moved {
            let shown =
                FaultEdit::new(line, &hunk.before, &format!("{} in its old place", hunk.before));
            return (shown, format!("it matters when {} runs", quoted(&hunk.before)));
        }
        let is_one_edit = hunk.edits.len() == 1 && hunk.loads.is_none();
        let alone = if is_one_edit { self.edited(&hunk.edits, excerpt) } else { None };
        let found = alone.and_then(|undone| match excerpt {
            Some(it) => apart::contrast(&it.new, &undone, &it.hunk_within(hunk)),
            None => apart::contrast(self.new, &undone, hunk),
        });
        let (now, before, case) = found.unwrap_or_else(|| {
            let (now, before) = (without_comments(self.new.slice(hunk.span)), hunk.before.clone());
            let case = apart::general_case(&now, &before);
            (now, before, case)
        });
        (FaultEdit::new(line, &now, &before), case)
    }
}

/// The smallest piece that holds the whole difference in both versions.
fn as_switch(new: &Version, undone: &Version) -> Option<Edit> {
    let (differing, growth) = apart::difference(&new.text, &undone.text);
    new.holders.around(differing).find_map(|(_, holder)| {
        let there = Span::new(holder.span.start, holder.span.end.checked_add_signed(growth)?);
        if there.end < there.start || !undone.holders.has(there, holder.form) {
            return None;
        }
        // A `var` in one copy would also be declared for the other.
        let names = |version: &Version, span: Span| {
            let own = version
                .symbols
                .iter()
                .filter(|it| it.is_var && span.contains_inclusive(it.uses[0].span));
            own.map(|it| it.name.clone()).collect::<BTreeSet<String>>()
        };
        let is_alike = holder.form.is_value() || names(new, holder.span) == names(undone, there);
        is_alike.then(|| Edit::new(holder.span, undone.slice(there)))
    })
}
