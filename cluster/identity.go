package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"math/big"
)

// A refusal is a peer that answered but does not belong to this cluster. Trying again does not help.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused
}

// An identity proves that a node holds the cluster key. All nodes derive one key
// pair from it; each node's certificate adds its own ID and build. Both ends check
// the same things, so the one that dials always learns why it is not wanted.
type identity struct {
	public      ed25519.PublicKey
	build       string
	certificate tls.Certificate
}

func newIdentity(key Key, id, build string) (*identity, error) {
	seed := key.derive("tls")
	private := ed25519.NewKeyFromSeed(seed[:])
	public := private.Public().(ed25519.PublicKey)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{SerialNumber: id, CommonName: build},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, fmt.Errorf("cannot make the node's certificate: %w", err)
	}
	return &identity{public, build, tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}}, nil
}

// config serves both ends of a connection for one of the lanes.
func (i *identity) config(lanes ...string) *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{i.certificate},
		NextProtos:             lanes,
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true, // verify replaces host names, clocks and authorities
		VerifyConnection:       i.verify,
		SessionTicketsDisabled: true,
	}
}

func (i *identity) verify(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 || !i.public.Equal(state.PeerCertificates[0].PublicKey) {
		return refusal("it has a different cluster key; give every node the same key, in " +
			KeyVariable + " or with --key-file")
	}
	if build := state.PeerCertificates[0].Subject.CommonName; build != i.build {
		return refusal(fmt.Sprintf("it runs a different build of tfengine (%q there, %q here); "+
			"use the same binary on every node", build, i.build))
	}
	return nil
}

// peerID names the node at the other end of a verified connection.
func peerID(state tls.ConnectionState) string {
	return state.PeerCertificates[0].Subject.SerialNumber
}
