"""Requests per CPU-second against nginx with TLS, beside wget and curl."""

import json
import shutil
import socket
import struct
import subprocess
import threading
from pathlib import Path

from measure import ROUNDS, Cost, Setup, report, run, serving

SITES = 500
AT_ONCE = 50


def address(n: int) -> str:
    """Each site has an address of its own, so that every client shakes hands once per site."""
    return f"127.1.{n // 250}.{n % 250 + 1}"


def answer_names(resolver: socket.socket) -> None:
    while True:
        query, peer = resolver.recvfrom(512)
        label = query[13 : 13 + query[12]]
        question = query[12 : query.index(b"\0", 12) + 5]
        record = b""
        if label[1:].isdigit():
            record = struct.pack(">3HIH", 0xC00C, 1, 1, 300, 4)
            record += socket.inet_aton(address(int(label[1:])))
        header = struct.pack(">5H", 0x8180 if record else 0x8183, 1, len(record) > 0, 0, 0)
        resolver.sendto(query[:2] + header + question + record, peer)


def issue_certificates(folder: Path) -> None:
    """As on the web, each site has its own, under an intermediate that they share."""

    def openssl(words: str) -> None:
        subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)

    def sign(name: str, request: str, issuer: str, extension: str) -> None:
        (folder / "extension").write_text(extension)
        signer = f"-CA {issuer}.pem -CAkey {issuer}.key"
        openssl(f"x509 -req -in {request}.csr {signer} -extfile extension -out {name}.pem")

    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    openssl(f"req -x509 {key} -keyout ca.key -out ca.pem -subj /CN=bench-ca")
    for name in ("issuer", "site"):
        openssl(f"req {key} -keyout {name}.key -out {name}.csr -subj /CN=bench-{name}")
    sign("issuer", "issuer", "ca", "basicConstraints=critical,CA:true")
    for n in range(SITES):
        sign(f"s{n}", "site", "issuer", f"subjectAltName=DNS:s{n}.bench.test,IP:{address(n)}")
        with (folder / f"s{n}.pem").open("a") as chain:
            chain.write((folder / "issuer.pem").read_text())


def configure_nginx(setup: Setup, folder: Path, port: int) -> None:
    (folder / "www").mkdir(parents=True)
    pages = sorted((setup.corpus / "html/home-2025").iterdir(), key=lambda p: p.stat().st_size)
    shutil.copyfile(pages[len(pages) // 2], folder / "www/index.html")
    (folder / "www/404.html").write_bytes(pages[len(pages) // 3].read_bytes()[:16_000])
    (folder / "www/robots.txt").write_text("User-agent: *\nDisallow: /admin/\n")
    subprocess.run(["gzip", "-k", *(folder / "www").glob("*.html")], check=True)

    issue_certificates(folder)
    servers = "".join(
        f"server {{ listen {address(n)}:{port} ssl; ssl_certificate s{n}.pem; }}\n"
        for n in range(SITES)
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_paths = "".join(f"{kind}_temp_path temp;\n" for kind in kinds)
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; worker_rlimit_nofile 4096;
        events {{ worker_connections 2048; }}
        http {{
            access_log off; log_not_found off;
            default_type text/plain; types {{ text/html html; }}
            {temp_paths}
            ssl_certificate_key site.key; ssl_protocols TLSv1.3; ssl_session_tickets off;
            root www; gzip_static on; error_page 404 /404.html;
            {servers}
        }}""")


def bench(setup: Setup) -> None:
    folder = setup.scratch / "wire"
    shutil.rmtree(folder, ignore_errors=True)
    resolver = socket.socket(type=socket.SOCK_DGRAM)
    resolver.bind(("127.0.0.1", 0))
    threading.Thread(target=answer_names, args=(resolver,), daemon=True).start()
    with socket.create_server((address(0), 0)) as free:
        port = free.getsockname()[1]
    configure_nginx(setup, folder, port)

    probes = json.loads(subprocess.check_output([setup.bin / "analyzer", "codebook"]))["probes"]
    paths = [probe["path"].replace("<random>", "x") for probe in probes if probe["path"]]
    urls = [f"https://{address(n)}:{port}{path}" for n in range(SITES) for path in paths]
    (folder / "urls").write_text("\n".join(urls))
    # Side by side, as the fetcher goes, or curl would open a connection for every request.
    waves = [range(first, first + AT_ONCE) for first in range(0, SITES, AT_ONCE)]
    mixed = [urls[n * len(paths) + i] for wave in waves for i in range(len(paths)) for n in wave]
    (folder / "curl").write_text("".join(f"url={url}\noutput=/dev/null\n" for url in mixed))
    (folder / "sites").write_text("".join(f"s{n}.bench.test\n" for n in range(SITES)))
    ca, accept = folder / "ca.pem", "Accept-Encoding: gzip, deflate, br, zstd"
    local = ["--resolver", f"127.0.0.1:{resolver.getsockname()[1]}", "--ca-file", ca]
    local += ["--allow-net", "127.1.0.0/16", "--port-map", f"443={port}", "--gap", "0ms"]
    wget = ["wget", "-q", "--no-proxy", "--ca-certificate", ca, "--header", accept]
    wget += ["-O", "/dev/null", "--warc-file", folder / "wget", "-i", folder / "urls"]
    curl = ["curl", "-s", "--noproxy", "*", "--cacert", ca, "-H", accept, "--parallel"]

    def fetch(release: Setup) -> Cost:
        data = folder / "data"
        shutil.rmtree(data, ignore_errors=True)
        cost = run(release.fetch(folder / "sites", data, *local, "--concurrency", AT_ONCE))
        assert "of them" not in cost.output and f"{SITES}  collected" in cost.output
        return cost

    rounds = []
    with serving(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "log"], folder / "nginx.pid"):
        for _ in range(ROUNDS):
            # wget exits with 8 after a 404.
            peers = [run(wget, ok=(8,)), run([*curl, "-K", folder / "curl"])]
            rounds.append([*peers, *map(fetch, setup.releases())])
    wget_cpu, curl_cpu, ours_cpu, *others = (min(it.cpu for it in costs) for costs in zip(*rounds))
    for peer, cpu, target in (("wget", wget_cpu, ">= 6"), ("curl", curl_cpu, ">= 1.5")):
        detail = f"{len(urls) / ours_cpu:,.0f} against {len(urls) / cpu:,.0f}"
        report(f"run: requests per CPU-second, times {peer}", cpu / ours_cpu, target, detail)
    for cpu in others:
        report("the baseline's run: times wget", wget_cpu / cpu, "")
