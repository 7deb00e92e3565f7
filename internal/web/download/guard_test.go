package download

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

func TestGuardJudgesAnAddress(t *testing.T) {
	guards := []Guard{
		{},
		{Named: func(hostname string) bool { return hostname == "other.test" }},
		{Named: func(hostname string) bool { return hostname == "shop.test" }},
		{Allow: prefixes("0.0.0.0/0 ::/0")},
	}
	for addresses, want := range map[string][4]bool{
		"93.184.215.14 172.32.0.1 2606:4700::1 ::ffff:93.184.215.14 64:ff9b::5db8:d70e": {true, true, true, true},
		`127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 0.0.0.0 224.0.0.1 240.0.0.1 255.255.255.255 198.18.0.1
		::1 :: fd12::1 fec0::1 ff02::1 2001::1 ::10.0.0.1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:c0a8:101::`: {false, false, true, true},
		"169.254.169.254 169.254.0.1 fe80::1%eth0 fd00:ec2::254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe::": {},
	} {
		for _, address := range strings.Fields(addresses) {
			for i, guard := range guards {
				if err := guard.Check("shop.test", netip.AddrPortFrom(netip.MustParseAddr(address), 80)); (err == nil) != want[i] {
					t.Errorf("guard %d on %s: %v", i, address, err)
				}
			}
		}
	}
}

func TestRuntimeAPIIsNeverReachedButItsNeighboursAre(t *testing.T) {
	for _, api := range []string{"127.0.0.1:9001", "localhost:9001", "0.0.0.0:9001"} {
		guard := Guard{Allow: prefixes("0.0.0.0/0 ::/0"), RuntimeAPI: api}
		for address, want := range map[string]bool{
			"127.0.0.1:9001": false, "0.0.0.0:9001": false, "[::ffff:127.0.0.1]:9001": false, "[::1]:9001": false,
			"127.0.0.1:9002": true, "93.184.215.14:9001": true,
		} {
			if err := guard.Check("shop.test", netip.MustParseAddrPort(address)); (err == nil) != want {
				t.Errorf("with the API at %s, %s: %v", api, address, err)
			}
		}
	}
}

func TestGuardAppliesToTheAddressDialled(t *testing.T) {
	origin := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request arrived") })
	for _, host := range []string{"127.0.0.1", "localhost", "0x7f.1"} {
		wantError(t, newClient(t, Options{}), get(t, strings.Replace(origin, "127.0.0.1", host, 1)), Forbidden, "private address")
	}
	onLambda := Guard{Allow: loopback.Allow, RuntimeAPI: strings.TrimPrefix(origin, "http://")}
	wantError(t, newClient(t, Options{Guard: onLambda}), get(t, origin), Forbidden, "forbidden address")
	wantError(t, newClient(t, Options{Guard: onLambda, Proxy: origin}), get(t, "http://shop.test"), ProxyDown, reasonProxy)
}

func TestBehindAProxyOnlyLiteralsAndLocalhostAreJudged(t *testing.T) {
	for host, want := range map[string]bool{
		"10.0.0.1": false, "[fd00::1]": false, "localhost": false, "app.localhost.": false, "intranet.test": true, "notlocalhost": true,
	} {
		if err := (Guard{}).checkUnresolved(get(t, "http://"+host).URL); (err == nil) != want {
			t.Errorf("%s: %v", host, err)
		}
	}
	origin := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request arrived") })
	wantError(t, newClient(t, Options{Proxy: origin}), get(t, origin), Forbidden, "private address")
}
