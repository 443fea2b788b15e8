//! The nodes that a role of `rules/ansible-roles.yaml` makes of an inventory's hosts.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::inventory::{ALL, Host};
use super::roles::{Duty, Form, Installer, Membership, Setting};
use super::variables::Variables;
use crate::extract::Reader;
use crate::extract::pools::platform::{self, Traits};
use crate::extract::pools::{fields, flags, k3s};
use crate::model::platforms::NodeKind;
use crate::model::{Pool, PoolKind, Span, Str, Taint, Text, keys, pattern};
use crate::syntax::{Entry, Tree, Value, yaml};

static JINJA: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{%.*%\}|\{\{.*?\}\}"));
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_]\w*"));

/// A host that the role may be run on.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub host: &'a Host,
    pub groups: Vec<Str>,
    pub variables: Variables,
}

impl Candidate<'_> {
    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    /// Whether a play's `hosts`, such as `servers:agents:!retired`, takes the host. One that is a template may.
    pub fn is_selected(&self, selection: &Tree) -> bool {
        let mut names = self.groups.clone();
        names.extend([self.host.name.clone(), ALL.into()]);
        let mut is_included = false;
        for written in selection.one_or_many() {
            let Some(patterns) = written.known_at("") else {
                is_included = true;
                continue;
            };
            for pattern in patterns.split([':', ',']).map(str::trim) {
                let glob = pattern.trim_start_matches(['!', '&']);
                let is_named = names.iter().any(|name| keys::matches(glob, name));
                match pattern.chars().next() {
                    Some('!') if is_named => return false,
                    Some('&') if !is_named => return false,
                    Some('!' | '&') => {}
                    _ => is_included |= is_named,
                }
            }
        }
        is_included
    }

    pub fn shows_use_of(&self, installer: &Installer) -> bool {
        let mut marks = installer.marks.iter();
        marks.any(|names| names.iter().all(|name| self.variables.has(name)))
    }

    fn text(&self, variable: Option<&String>) -> Option<Str> {
        let value = self.variables.get(variable?)?;
        if value.is_unknown() {
            None
        } else {
            value.scalar()
        }
    }

    fn belongs_to(&self, membership: &Membership) -> bool {
        if let Some((variable, wanted)) = &membership.variable
            && let Some(value) = self.text(Some(variable))
        {
            return value == wanted || wanted == "true" && is_true(&value);
        }
        let renamed = self.text(membership.group_variable.as_ref());
        let group = renamed.as_deref().or(membership.group.as_deref());
        group.is_some_and(|group| self.is_in(group))
    }

    fn duty(&self, installer: &Installer) -> Option<Duty> {
        if self.belongs_to(&installer.servers) {
            return Some(Duty::Server);
        }
        let is_agent = installer
            .agents
            .as_ref()
            .is_none_or(|agents| self.belongs_to(agents));
        is_agent.then_some(Duty::Agent)
    }
}

/// What Ansible's `bool` filter takes for true.
fn is_true(text: &str) -> bool {
    ["true", "yes", "on", "1"].contains(&text.to_lowercase().as_str())
}

/// Empty if no host is a server, since the role then makes no cluster of this inventory.
pub fn pools(reader: &mut Reader, installer: &Installer, candidates: &[Candidate]) -> Vec<Pool> {
    let mut duties: Vec<_> = candidates
        .iter()
        .map(|candidate| candidate.duty(installer))
        .collect();
    if !duties.contains(&Some(Duty::Server)) {
        match duties.first_mut() {
            Some(first) if installer.servers.else_first_host => *first = Some(Duty::Server),
            _ => return Vec::new(),
        }
    }
    let mut pools = Vec::new();
    for (candidate, duty) in candidates.iter().zip(duties) {
        pools.extend(duty.map(|duty| pool(reader, installer, candidate, duty)));
    }
    pools
}

fn pool(reader: &mut Reader, installer: &Installer, candidate: &Candidate, duty: Duty) -> Pool {
    let Candidate {
        host, variables, ..
    } = candidate;
    let mut pool = Pool::new(Text::new(&host.name, &host.span), PoolKind::Machine);
    for setting in &installer.settings {
        if setting.on.is_none_or(|only| only == duty)
            && let Some(value) = variables.get(&setting.variable)
        {
            apply(reader, &mut pool, setting, &value, variables);
        }
    }
    if let Some(name) = candidate.text(installer.node_name.as_ref()) {
        pool.set_label(
            &Text::new(keys::HOSTNAME, &host.span),
            &Text::new(&name, &host.span),
        );
    }
    let role = Tree::string(<&str>::from(duty), &host.span);
    platform::add(&mut pool, NodeKind::K3s, &Traits::of_role(role));
    pool
}

fn apply(
    reader: &mut Reader,
    pool: &mut Pool,
    setting: &Setting,
    value: &Tree,
    variables: &Variables,
) {
    match setting.form {
        _ if value.is_empty() => {}
        Form::Taints if value.is_unknown() => pool.taints.push(Taint::unknown(&value.span)),
        Form::Taints => fields::taint_strings(reader, pool, Some(value.clone())),
        Form::Labels if value.is_unknown() => pool.more_labels = true,
        Form::Labels => fields::label_strings(reader, pool, Some(value.clone())),
        Form::Switch if value.is_unknown() => pool.taints.push(Taint::unknown(&value.span)),
        Form::Switch => {
            if is_true(&value.scalar().unwrap_or_default()) {
                flags::taints(reader, pool, &setting.taint, &value.span);
            }
        }
        Form::Flags => {
            for arguments in value.one_or_many() {
                read_flags(reader, pool, arguments, variables);
            }
        }
        Form::Config | Form::AddedConfig => {
            for part in value.one_or_many() {
                read_config(reader, pool, part, setting.form);
            }
        }
    }
}

fn may_set_anything(pool: &mut Pool, span: &Span) {
    pool.more_labels = true;
    pool.taints.push(Taint::unknown(span));
}

fn read_flags(reader: &mut Reader, pool: &mut Pool, arguments: &Tree, variables: &Variables) {
    let Some(text) = arguments.as_str() else {
        return may_set_anything(pool, &arguments.span);
    };
    let mut plain = text.to_owned();
    for jinja in JINJA.find_iter(text) {
        if may_write_flags(jinja.as_str(), variables) {
            may_set_anything(pool, &arguments.span);
            plain = plain.replace(jinja.as_str(), " ");
        }
    }
    k3s::apply_flags(reader, pool, &Tree::string(plain, &arguments.span));
}

/// Jinja can write a flag for taints or labels only if it holds one, or names a variable that leads to one.
fn may_write_flags(jinja: &str, variables: &Variables) -> bool {
    let mut pending = vec![jinja.to_owned()];
    let mut seen = BTreeSet::new();
    while let Some(text) = pending.pop() {
        if flags::are_in(&text) {
            return true;
        }
        for name in IDENTIFIER.find_iter(&text) {
            if seen.insert(name.as_str().to_owned())
                && let Some(value) = variables.as_written(name.as_str())
            {
                if matches!(value.value, Value::Unknown) {
                    return true;
                }
                pending.push(value.to_json("").to_string());
            }
        }
    }
    false
}

fn read_config(reader: &mut Reader, pool: &mut Pool, written: &Tree, form: Form) {
    let Some(config) = as_map(written) else {
        return may_set_anything(pool, &written.span);
    };
    let mut options: Vec<Entry> = config.entries().to_vec();
    if matches!(form, Form::AddedConfig) {
        // k3s itself adds to a list whose name ends with `+`.
        for option in &mut options {
            option.key.push('+');
        }
    }
    k3s::apply_options(reader, pool, &options);
    if let Some(name) = config.get("node-name") {
        pool.set_label(&Text::new(keys::HOSTNAME, &name.span), &name.text());
    }
}

/// A map, or the YAML of one. `None` if a template decides which options it has.
fn as_map(written: &Tree) -> Option<Tree> {
    if !matches!(written.value, Value::String(_)) {
        return written.is_map().then(|| written.clone());
    }
    let parsed = yaml::parse_string(written).whole().ok()?;
    let document = parsed.documents.into_iter().next()?;
    let has_branches = written.as_str()?.contains("{%") && k3s::is_config(&document.root);
    (document.root.is_map() && !has_branches).then_some(document.root)
}
