//! Finds the subcharts of a chart: those in `charts/`, those that can be loaded, and those that are missing.

use std::path::Path;
use std::sync::Arc;

use super::archive;
use super::dependency::{DEPENDENCY_FILES, Dependency, LOCK_FILES};
use super::package::{Package, is_external};
use crate::model::{Cause, SourceFile, Span, Staleness, Unit, paths};
use crate::render::release::reference::ChartRef;
use crate::render::release::values::references;
use crate::syntax::Tree;

/// These limits end a cycle of dependencies, and aliases that multiply.
const MAX_PARTS: usize = 500;
const MAX_DEPTH: usize = 16;

/// Why a chart's files cannot be loaded. It is `None` if remote charts are merely switched off.
pub type Unavailable = Option<Cause>;

#[derive(Clone)]
pub struct Loaded {
    pub package: Arc<Package>,
    /// Why these files may not be the ones that are deployed.
    pub stale: Option<Cause>,
}

/// Loads the files of a chart, from the repository or from a registry.
pub trait ChartLoader {
    fn load(&mut self, reference: &ChartRef) -> Result<Loaded, Unavailable>;
    /// Whether a fresh clone would lack this file.
    fn is_untracked(&self, path: &Path) -> bool;
}

/// The top chart, or one of its subcharts.
#[derive(Default)]
pub struct Part {
    /// Where its values are in those of the top chart, such as `redis.`. It is empty for the top chart.
    pub values_prefix: String,
    /// How the paths of its templates begin in helm's output, such as `charts/redis/`.
    pub output_prefix: String,
    /// Its entry in its parent's `dependencies`, and the parent's `values_prefix`.
    pub declared: Option<(Dependency, String)>,
    /// The nearest line of the repository that asks for this subchart.
    pub named_at: Option<Span>,
    pub defaults: Option<Tree>,
    /// The default values of its library charts, which often serve as its own.
    pub library_defaults: Vec<Tree>,
    /// Each template with its path in the part. Those of library charts are included, since they run on its values.
    pub templates: Vec<(String, Arc<SourceFile>)>,
    pub availability: Availability,
    /// Why its files may not be the ones that are deployed.
    pub stale: Option<Cause>,
}

#[derive(Default, PartialEq)]
pub enum Availability {
    #[default]
    Readable,
    /// The subchart is an archive, which only helm looks into.
    Packed,
    Missing(Unavailable),
}

impl Part {
    /// The text of each template.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.templates
            .iter()
            .map(|(_, template)| template.text.as_str())
    }

    /// The values that its templates read directly, as paths in the top chart's values.
    pub fn paths_read(&self) -> impl Iterator<Item = String> {
        self.texts()
            .flat_map(references)
            .map(|path| format!("{}{path}", self.values_prefix))
    }

    /// Its own default values, and then those of its library charts.
    pub fn all_defaults(&self) -> impl Iterator<Item = &Tree> {
        self.defaults.iter().chain(&self.library_defaults)
    }

    /// Its default values, nested under the key that the top chart has for them.
    pub fn defaults_under_prefix(&self) -> Option<Tree> {
        let defaults = self.defaults.clone().filter(Tree::is_map)?;
        let Some(key) = self.values_prefix.strip_suffix('.') else {
            return Some(defaults);
        };
        let mut top = Tree::map(Vec::new(), &defaults.span);
        top.set_at(key, defaults);
        Some(top)
    }
}

/// Lists the chart and its subcharts, and does to `package` what `helm dependency build` would.
pub fn resolve(package: &mut Package, loader: &mut dyn ChartLoader) -> Vec<Part> {
    let mut resolver = Resolver {
        package,
        loader,
        parts: Vec::new(),
    };
    resolver.add_chart("", Part::default(), 0);
    resolver.parts
}

/// Each `folder` here is a path inside the package, which is empty or ends in a slash.
struct Resolver<'a> {
    package: &'a mut Package,
    loader: &'a mut dyn ChartLoader,
    parts: Vec<Part>,
}

/// A chart that is a folder in `charts/`.
struct UnpackedChart {
    name: String,
    folder: String,
}

impl Resolver<'_> {
    /// Adds the chart in a folder, and then its subcharts.
    fn add_chart(&mut self, folder: &str, mut part: Part, depth: usize) {
        part.templates = self.templates_in(folder);
        part.defaults = self.package.yaml(&format!("{folder}values.yaml"));
        let parent = self.parts.len();
        self.parts.push(part);

        let declared = self.dependencies(folder, DEPENDENCY_FILES);
        let locked = self.dependencies(folder, LOCK_FILES);
        let unpacked = self.unpacked_charts(folder);
        let mut missing = Vec::new();
        for (number, dependency) in declared.iter().enumerate() {
            let mut subchart = self.new_subchart(parent, dependency.alias(), Some(dependency));
            let location = if let Some(limit) = self.exceeded_limit(depth) {
                Err(Availability::Missing(Some(limit)))
            } else if let Some(chart) = unpacked.iter().find(|chart| chart.name == dependency.name)
            {
                Ok(chart.folder.clone())
            } else {
                self.locate(folder, dependency, &locked, number, &mut subchart)
            };
            match location {
                Ok(subfolder) => self.add_subchart(parent, &subfolder, subchart, depth),
                Err(availability) => {
                    if availability != Availability::Packed {
                        missing.push(dependency);
                    }
                    self.parts.push(Part {
                        availability,
                        ..subchart
                    });
                }
            }
        }
        // helm installs whatever is in `charts/`, declared or not.
        for chart in &unpacked {
            if declared
                .iter()
                .all(|dependency| dependency.name != chart.name)
            {
                let subchart = self.new_subchart(parent, &chart.name, None);
                self.add_subchart(parent, &chart.folder, subchart, depth);
            }
        }
        if !missing.is_empty() {
            self.remove_dependencies(folder, &missing);
        }
    }

    fn exceeded_limit(&self, depth: usize) -> Option<Cause> {
        if self.parts.len() >= MAX_PARTS {
            Some(Cause::Limit(MAX_PARTS, Unit::Sources))
        } else if depth >= MAX_DEPTH {
            Some(Cause::Limit(MAX_DEPTH, Unit::Levels))
        } else {
            None
        }
    }

    fn templates_in(&self, folder: &str) -> Vec<(String, Arc<SourceFile>)> {
        let prefix = format!("{folder}templates/");
        let mut templates = Vec::new();
        for name in self.package.below(&prefix) {
            if let Some(template) = self.package.text(&format!("{prefix}{name}")) {
                templates.push((format!("templates/{name}"), template));
            }
        }
        templates
    }

    fn dependencies(&self, folder: &str, files: [&str; 2]) -> Vec<Dependency> {
        let mut dependencies = Vec::new();
        for file in files {
            if let Some(root) = self.package.yaml(&format!("{folder}{file}")) {
                dependencies.extend(Dependency::all_in(&root));
            }
        }
        dependencies
    }

    fn unpacked_charts(&self, folder: &str) -> Vec<UnpackedChart> {
        let prefix = format!("{folder}charts/");
        let mut charts = Vec::new();
        for file in self.package.below(&prefix) {
            if let Some((subfolder, "Chart.yaml")) = file.split_once('/')
                && let Some(metadata) = self.package.yaml(&format!("{prefix}{file}"))
                && let Some(name) = metadata.str_at("name")
            {
                charts.push(UnpackedChart {
                    name: name.to_owned(),
                    folder: format!("{prefix}{subfolder}/"),
                });
            }
        }
        charts
    }

    /// The name of a dependency's archive in `charts/`. Of several, it is one that has the right version.
    fn archive_of(
        &self,
        folder: &str,
        dependency: &Dependency,
        locked: &[Dependency],
    ) -> Option<String> {
        self.package
            .below(&format!("{folder}charts/"))
            .filter(|name| !name.contains('/') && dependency.packed_version(name).is_some())
            .min_by_key(|name| dependency.version_other_than(name, locked).is_some())
            .map(String::from)
    }

    /// Finds a dependency that is no folder in `charts/`, and returns the folder that it is then put in.
    fn locate(
        &mut self,
        folder: &str,
        dependency: &Dependency,
        locked: &[Dependency],
        number: usize,
        part: &mut Part,
    ) -> Result<String, Availability> {
        let subfolder = format!("{folder}charts/dependency-{number}/");
        let reference = reference_of(dependency, locked);
        let Some(file) = self.archive_of(folder, dependency, locked) else {
            let vendored = self.vendor(reference, &subfolder);
            part.stale = vendored.map_err(Availability::Missing)?;
            return Ok(subfolder);
        };
        let archive = format!("{folder}charts/{file}");
        // The archives in a pulled chart are part of it.
        let Some(path) = self.package.path(&archive) else {
            return Err(Availability::Packed);
        };
        let is_untracked = self.loader.is_untracked(path);
        let staleness = self.staleness(folder, dependency, locked, &file);
        let is_local = matches!(reference, Some(ChartRef::Path(_)));
        // Such an archive is left over from a `helm dependency build`, which a fresh clone would run again.
        if is_untracked
            && (is_local || staleness.is_some())
            && let Ok(stale) = self.vendor(reference, &subfolder)
        {
            self.package.remove(&archive);
            part.stale = stale;
            return Ok(subfolder);
        }
        part.stale = staleness.map(|why| Cause::StaleChart {
            chart: file.into(),
            why,
        });
        Err(Availability::Packed)
    }

    /// How an archive in `charts/` differs from the one that `helm dependency build` would make now.
    fn staleness(
        &mut self,
        folder: &str,
        dependency: &Dependency,
        locked: &[Dependency],
        file: &str,
    ) -> Option<Staleness> {
        if let Some(wanted) = dependency.version_other_than(file, locked) {
            return Some(Staleness::OtherVersion(wanted.into()));
        }
        let reference = reference_of(dependency, locked)?;
        let source_folder = reference.folder()?;
        let source = self.loader.load(&reference).ok()?;
        let packed = self.package.bytes(&format!("{folder}charts/{file}"))?;
        if archive::differs_from(packed, &source.package) {
            return Some(Staleness::OtherFiles(source_folder.into()));
        }
        None
    }

    fn new_subchart(&self, parent: usize, alias: &str, dependency: Option<&Dependency>) -> Part {
        let parent = &self.parts[parent];
        let mut subchart = Part {
            values_prefix: format!("{}{alias}.", parent.values_prefix),
            output_prefix: format!("{}charts/{alias}/", parent.output_prefix),
            named_at: parent.named_at.clone(),
            ..Part::default()
        };
        if let Some(dependency) = dependency {
            subchart.declared = Some((dependency.clone(), parent.values_prefix.clone()));
            if !is_external(dependency.span()) {
                subchart.named_at = Some(dependency.span().clone());
            }
        }
        subchart
    }

    /// Adds a subchart. If it is a library chart, its templates and defaults go to its parent.
    fn add_subchart(&mut self, parent: usize, folder: &str, part: Part, depth: usize) {
        let index = self.parts.len();
        self.add_chart(folder, part, depth + 1);
        if let Some(metadata) = self.package.yaml(&format!("{folder}Chart.yaml"))
            && metadata.str_at("type") == Some("library")
        {
            let library = &mut self.parts[index];
            let templates = std::mem::take(&mut library.templates);
            let defaults = library.defaults.take();
            self.parts[parent].templates.extend(templates);
            self.parts[parent].library_defaults.extend(defaults);
        }
    }

    /// Loads a dependency into a subfolder of the package, and returns why it may be stale.
    fn vendor(
        &mut self,
        reference: Option<ChartRef>,
        subfolder: &str,
    ) -> Result<Option<Cause>, Unavailable> {
        let reference = reference.ok_or(None)?;
        let loaded = self.loader.load(&reference)?;
        self.package
            .nest(subfolder, &loaded.package)
            .map_err(Cause::from)?;
        Ok(loaded.stale)
    }

    /// helm refuses a chart that lacks a dependency, so our copy must not declare the missing ones.
    fn remove_dependencies(&mut self, folder: &str, missing: &[&Dependency]) {
        for file in DEPENDENCY_FILES {
            let name = format!("{folder}{file}");
            let Some(mut root) = self.package.yaml(&name) else {
                continue;
            };
            let mut present = Vec::new();
            for entry in root.items_at("dependencies") {
                if !missing.iter().any(|dependency| dependency.is_entry(entry)) {
                    present.push(entry.clone());
                }
            }
            root.set_at("dependencies", Tree::list(present, &root.span));
            self.package
                .put(&name, root.to_json("").to_string().as_bytes());
        }
    }
}

fn reference_of(dependency: &Dependency, locked: &[Dependency]) -> Option<ChartRef> {
    let span = dependency.span();
    let declared_in = if is_external(span) {
        None
    } else {
        Some(paths::folder(span.path()))
    };
    dependency.reference(declared_in, locked)
}
