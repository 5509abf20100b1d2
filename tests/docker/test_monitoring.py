"""The shipped alerts, dashboard and scaling rule, against a real server's metrics."""

import json
import re
import subprocess
import sys

import yaml

from tests.support.programs import ROOT, eventually, free_port, program
from tests.support.server import camera_table

DOCKER = ROOT / "docker"


def queries():
    panels = json.loads((DOCKER / "grafana/dashboard.json").read_text())["panels"]
    *_, scaler = yaml.safe_load_all((DOCKER / "kubernetes/scaling.yaml").read_text())
    return [
        *(
            target["expr"].replace("$__rate_interval", "1m")
            for p in panels
            for target in p["targets"]
        ),
        *(rule["expr"] for rule in alerts()),
        scaler["spec"]["triggers"][0]["metadata"]["query"],
    ]


def alerts():
    return yaml.safe_load((DOCKER / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]


def test_every_alert_has_a_case_that_passes():
    cases = DOCKER / "prometheus/alerts_test.yml"
    assert all(rule["alert"] in cases.read_text() for rule in alerts())
    subprocess.run([program("promtool"), "test", "rules", cases], check=True)


def test_both_ways_of_scraping_give_the_job_that_the_queries_ask_for():
    monitor, scaler = yaml.safe_load_all((DOCKER / "kubernetes/scaling.yaml").read_text())
    rules = monitor["spec"]["podMetricsEndpoints"][0]["relabelings"]
    [scrape] = yaml.safe_load((DOCKER / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert set(re.findall(r'job="(.*?)"', " ".join(queries()))) == {scrape["job_name"]}
    assert {"targetLabel": "job", "replacement": scrape["job_name"]} in rules
    assert scaler["spec"]["triggers"][0]["metadata"]["ignoreNullValues"] == "false"


def test_every_query_is_valid_promql(tmp_path):
    rules = [{"record": f"query{i}", "expr": query} for i, query in enumerate(queries())]
    (file := tmp_path / "rules.yml").write_text(
        yaml.dump({"groups": [{"name": "a", "rules": rules}]})
    )
    subprocess.run([program("promtool"), "check", "rules", file], check=True)


def test_queries_and_docs_name_the_real_metrics_and_labels(
    start_server, postgres, http_camera, receiver
):
    config = camera_table("gate", http_camera.url(), "patterns.gate = 'GATE'") + receiver.table(
        "hook"
    )
    site = start_server("--store", postgres.new_database(), config=config)
    eventually(lambda: receiver.tries)
    site.client.cameras()  # a call, so that calls have been counted
    labels_of = {sample.name: {"instance", "job", *sample.labels} for sample in site.samples()}
    for query in queries():
        if query.startswith("absent(up"):
            continue  # Prometheus's own series
        names = set(re.findall(r"linetrail_\w+", query))
        assert names and names <= labels_of.keys(), query
        labels = re.findall(r'(\w+)!?="', query) + re.findall(r"by \((.*?)\)", query)
        used = set(re.findall(r"\w+", " ".join(labels)))
        assert used <= set.union(*(labels_of[name] for name in names)), query
    documented = "".join(
        (ROOT / f"docs/{page}.md").read_text() for page in ("operations", "history")
    )
    for name in re.findall(r"# TYPE linetrail_(?!worker_process)(\w+)", site.get("/metrics")[1]):
        assert f"`{name}`" in documented


def test_the_images_health_check_ignores_a_proxy(server):
    [check] = re.findall(r"(?m)^ *CMD python (.*)", (DOCKER / "Dockerfile").read_text())
    env = {"LINETRAIL_HTTP": server.url, "http_proxy": f"http://127.0.0.1:{free_port()}"}
    subprocess.run(["sh", "-c", f"{sys.executable} {check}"], env=env, check=True)
