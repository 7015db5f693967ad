package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/quic-go/quic-go"
	"golang.org/x/sync/errgroup"
)

// bench runs itself with this first argument as the peer of the transfer workload.
const quicCommand = "--quic"

// timeBareStream sends bytes from memory over one quic-go stream on loopback, and discards them.
func timeBareStream(size string) error {
	total, sizeErr := strconv.ParseInt(size, 10, 64)
	identity, identityErr := selfSigned()
	if err := errors.Join(sizeErr, identityErr); err != nil {
		return err
	}
	config := &quic.Config{MaxStreamReceiveWindow: 16 << 20, MaxConnectionReceiveWindow: 32 << 20}
	listener, err := quic.ListenAddr("127.0.0.1:0", identity, config)
	if err != nil {
		return err
	}
	defer listener.Close()
	ends, ctx := errgroup.WithContext(context.Background())
	ends.Go(func() error { return sendZeros(ctx, listener, total) })
	ends.Go(func() error {
		conn, err := quic.DialAddr(ctx, listener.Addr().String(), identity, config)
		if err != nil {
			return err
		}
		began := time.Now()
		stream, err := conn.AcceptUniStream(ctx)
		for buffer, left := make([]byte, 256<<10), total; left > 0 && err == nil; left -= int64(len(buffer)) {
			_, err = io.ReadFull(stream, buffer[:min(left, int64(len(buffer)))])
		}
		fmt.Printf("%s%f\n", jobLabel, time.Since(began).Seconds())
		return err
	})
	return ends.Wait()
}

func sendZeros(ctx context.Context, listener *quic.Listener, total int64) error {
	conn, err := listener.Accept(ctx)
	if err != nil {
		return err
	}
	stream, err := conn.OpenUniStream()
	for zeros := make([]byte, 256<<10); total > 0 && err == nil; total -= int64(len(zeros)) {
		_, err = stream.Write(zeros[:min(total, int64(len(zeros)))])
	}
	return err
}

// selfSigned serves both ends, which trust only its certificate.
func selfSigned() (*tls.Config, error) {
	const name = "bench"
	public, private, _ := ed25519.GenerateKey(nil) // it does not fail
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(encoded)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	own := tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: private}
	return &tls.Config{Certificates: []tls.Certificate{own}, RootCAs: trusted, ServerName: name, NextProtos: []string{name}}, nil
}
