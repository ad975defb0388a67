//! What a real run writes, held against `analyzer schema` by an independent validator.

use jsonschema::Validator;
use serde_json::Value;
use wmrw_tests::{Call, Product, Record, Web, json, sites};

fn validator(name: &str) -> Validator {
    let schema = Call::analyzer(&["schema", name]).ok().json().0;
    jsonschema::options().should_validate_formats(true).build(&schema).expect("a valid schema")
}

#[track_caller]
fn assert_valid(validator: &Validator, document: &Value) {
    let errors = validator
        .iter_errors(document)
        .map(|error| format!("{}: {error:.200}", error.instance_path()));
    assert_eq!(errors.collect::<Vec<_>>(), [""; 0], "{}", document["domain"]);
}

/// Asserts that `document` is refused once the member at each JSON pointer has that value, or is removed.
#[track_caller]
fn assert_refused(validator: &Validator, document: &Value, edits: &[(&str, Option<Value>)]) {
    for (pointer, value) in edits {
        let mut edited = document.clone();
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        let members = edited.pointer_mut(parent).and_then(Value::as_object_mut).expect(pointer);
        match value {
            Some(value) => members.insert(name.into(), value.clone()),
            None => members.shift_remove(name),
        };
        assert!(!validator.is_valid(&edited), "{pointer} = {value:?} was accepted");
    }
}

#[test]
fn the_demos_records_and_manifest_are_valid_and_little_else_is() {
    let demo = sites::demo::sites();
    let product = Product::new();
    let list = product.write("sites.csv", demo.sample_csv());
    let opt_outs = product.write("opt-out.txt", demo.opt_outs.join("\n"));
    let web = Web::unlogged(demo.hosts);
    product.run(&web).arg(list).flag("--opt-out", opt_outs).ok();

    let schema = validator("site-record");
    let records = product.build();
    assert_eq!(records.len(), demo.rows.len());
    records.iter().for_each(|record| assert_valid(&schema, &record.0));

    let find = |wanted: &[(&str, Value)]| {
        let fits = |record: &&Record| {
            wanted.iter().all(|(path, value)| record.get(path).as_ref() == Some(value))
        };
        &records.iter().find(fits).unwrap_or_else(|| panic!("the demo has no {wanted:?}")).0
    };
    let ordinary = find(&[
        ("robots-txt.validation.valid", json!(true)),
        ("home-html.body.isHtml", json!(true)),
        ("rsl-license.fetched", json!(false)),
    ]);
    let edits = [
        ("/extra", Some(json!(1))),
        ("/stop", None),
        ("/stop", Some(json!("declined"))),
        ("/rank", None),
        ("/error", Some(json!("a collected site has none"))),
        ("/status", Some(json!("excluded"))),
        ("/startedAt", Some(json!("yesterday"))),
        ("/requests/0/extra", Some(json!(1))),
        ("/requests/0/edge", None),
        ("/requests/0/hops", None),
        ("/requests/0/status", Some(json!(null))),
        ("/requests/0/reachability", Some(json!("fine"))),
        ("/requests/0/rateLimit", Some(json!(null))),
        ("/requests/0/hops/0/location", None),
        ("/requests/0/body/extra", Some(json!(1))),
        ("/requests/0/robots/withoutIntermediary", None),
        ("/requests/0/validation/checks/extra", Some(json!(1))),
        ("/requests/2/homeSignals/robots/maxSnippet", None),
        ("/requests/25/notFetchedReason", None),
        ("/requests/25/status", Some(json!(200))),
    ];
    assert_refused(&schema, ordinary, &edits);
    assert_refused(
        &schema,
        find(&[("status", json!("excluded"))]),
        &[("/stop", Some(json!(null)))],
    );
    let failed = json!({"schema": "wmrw-site-record/1", "status": "collector-error", "domain": "a.test",
        "rank": null, "stratum": null, "sampleOrder": 1, "error": "a defect"});
    assert_valid(&schema, &failed);
    assert_refused(&schema, &failed, &[("/error", None)]);

    let (schema, manifest) = (validator("run-manifest"), product.manifest().0);
    assert_valid(&schema, &manifest);
    let edits = [("/sessions/0/vantageNote", None), ("/sessions/0/outcome", Some(json!("done")))];
    assert_refused(&schema, &manifest, &edits);
}

#[test]
fn the_sampling_frame_is_valid() {
    let product = Product::new();
    let list = product.write("ranks.csv", "1,a.test\n2,b.test\n3,c.test\n");
    product.fetcher(&["sample"]).arg(list).flag("--strata", "S1:1-1:all,S2:2-3:1").ok();
    let (schema, frame) =
        (validator("sampling-frame"), Record::read(&product.data().join("sampling-frame.json")).0);
    assert_valid(&schema, &frame);
    assert_refused(&schema, &frame, &[("/seed", None), ("/strata/0/extra", Some(json!(1)))]);
}

#[test]
fn the_built_in_codebook_is_valid() {
    let (schema, codebook) = (validator("codebook"), Call::analyzer(&["codebook"]).ok().json().0);
    assert_valid(&schema, &codebook);
    let edits = [
        ("/tokens/0/operator", None),
        ("/tokens/0/purpose", Some(json!("fun"))),
        ("/extra", Some(json!(1))),
    ];
    assert_refused(&schema, &codebook, &edits);
}

#[test]
fn an_unknown_name_gets_the_known_ones() {
    Call::analyzer(&["schema", "record"]).exits(2).says("site-record");
}
