"""Serves the working folder over https on loopback, and keeps one Terraform state in it."""

import http.server
import pathlib
import ssl
import sys

LOCK = pathlib.Path("lock")


class Handler(http.server.SimpleHTTPRequestHandler):
    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        pathlib.Path("state").write_bytes(self.body())
        self.reply(200)

    def do_LOCK(self):
        holder = self.body()
        if LOCK.exists():
            self.reply(423, LOCK.read_bytes())
        else:
            LOCK.write_bytes(holder)
            self.reply(200)

    def do_UNLOCK(self):
        self.body()
        LOCK.unlink()
        self.reply(200)


port, certificate = sys.argv[1:]
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(certificate)
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
