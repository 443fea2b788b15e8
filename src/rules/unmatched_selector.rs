use super::cure;
use super::wording::{about, asked, on, within};
use crate::model::Finding;
use crate::schedule::{Conclusion, Survey, is_set_by_a_pool};

pub fn check(survey: &Survey, _: bool) -> Vec<Finding> {
    let refusals = survey.judged().flat_map(|(workload, deployments)| {
        deployments.iter().filter_map(move |deployment| Some((workload, deployment.refusal()?)))
    });
    let finding = |(workload, standing): (_, crate::schedule::Standing)| {
        let Conclusion::Unmatched(at) = standing.conclusion else { return None };
        let (cluster, pools) = (&survey.clusters[standing.cluster], survey.distinct_pools(standing.cluster));
        let pod = survey.admitted(workload, standing.cluster);
        let requirement = pod.selector.requirements().nth(at)?;

        let (label, unless) = match is_set_by_a_pool(requirement, &pools) {
            true => ("no pool has this value".into(), "the cluster has such a pool out of sight"),
            false => (format!("no pool sets `{}`", requirement.key), "the label is set by hand or by an add-on"),
        };
        let rest = format!("selects {}, which no pool{} has", asked(requirement), within(cluster, &survey.clusters));
        let finding = about(workload, &requirement.span, &rest)
            .label(label)
            .help(format!("Its pods stay Pending, unless {unless}."));
        Some(on(cluster, cure::select(finding, requirement, &pools)))
    };
    refusals.filter_map(finding).collect()
}
