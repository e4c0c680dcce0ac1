//! Which servers are trusted.

use std::path::Path;
use std::sync::Arc;

use reqwest::ClientBuilder;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::{Config, Error, Result, Setting};

pub fn configure(builder: ClientBuilder, config: &Config, https: bool) -> Result<ClientBuilder> {
    if config.insecure_skip_verify {
        return Ok(builder.tls_danger_accept_invalid_certs(true));
    }
    if let Some(path) = &config.ca_cert_path {
        let tls = trusting(path).map_err(|problem| {
            let reason = format!("cannot use the CA file {}: {problem}", path.display());
            Error::config(Setting::CaCert, reason)
        })?;
        return Ok(builder.tls_backend_preconfigured(tls));
    }
    // Loading the system's roots takes time, and fails where there are none.
    let tls_proxy = super::proxy_variable(https).is_some_and(|(_, url)| url.starts_with("https:"));
    Ok(if https || tls_proxy { builder } else { builder.tls_certs_only([]) })
}

fn trusting(path: &Path) -> Result<rustls::ClientConfig, Box<dyn std::error::Error>> {
    let pem = std::fs::read(path)?;
    let listed = CertificateDer::pem_slice_iter(&pem)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|_| "it is not valid PEM")?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(listed.iter().cloned());
    if roots.is_empty() {
        return Err("it holds no certificate in PEM form".into());
    }
    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let chains =
        WebPkiServerVerifier::builder_with_provider(roots.into(), crypto.clone()).build()?;
    Ok(rustls::ClientConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(CaFile { listed, chains }))
        .with_no_client_auth())
}

/// Trusts what the file's certificates signed, and also those certificates themselves.
///
/// `openssl req -x509` marks a self-signed certificate as a CA, and rustls alone refuses to see a
/// CA used as a server's certificate.
#[derive(Debug)]
struct CaFile {
    listed: Vec<CertificateDer<'static>>,
    chains: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for CaFile {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The dates are checked before the CA flag, so only the name is left to check.
            Err(rustls::Error::InvalidCertificate(problem))
                if is_ca_as_server(&problem) && self.listed.contains(certificate) =>
            {
                rustls::client::verify_server_name(
                    &ParsedCertificate::try_from(certificate)?,
                    name,
                )?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}

/// rustls has no variant for this, and passes on its verifier's error.
fn is_ca_as_server(problem: &CertificateError) -> bool {
    matches!(problem, CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity"))
}

/// The error to report if `error` comes from the TLS handshake, which no retry cures.
pub fn handshake_error(error: &(dyn std::error::Error + 'static), url: &str) -> Option<Error> {
    let url = url.to_owned();
    Some(match find_rustls(error)? {
        rustls::Error::InvalidCertificate(problem) => {
            let reason = match problem {
                CertificateError::UnknownIssuer => "its issuer is unknown".into(),
                problem if is_ca_as_server(problem) => "it is self-signed".into(),
                problem => problem.to_string(),
            };
            Error::UntrustedCertificate { url, reason }
        }
        other => {
            let reason = format!("the TLS handshake failed ({other}); does this port serve HTTPS?");
            Error::Unreachable { url, reason }
        }
    })
}

fn find_rustls<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a rustls::Error> {
    // `source` on an I/O error skips the error that it wraps.
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(|io| io.get_ref());
    match (error.downcast_ref(), wrapped) {
        (Some(found), _) => Some(found),
        (None, Some(wrapped)) => find_rustls(wrapped),
        (None, None) => find_rustls(error.source()?),
    }
}
