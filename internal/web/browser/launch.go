package browser

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/chromedp/chromedp"
)

func findChromium() (string, error) {
	if chosen := os.Getenv("TRAWL_CHROMIUM"); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%w: TRAWL_CHROMIUM is %q, which is not a program; set it to Chromium's path", ErrUnavailable, chosen)
		}
		return path, nil
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		`C:\Program Files\Google\Chrome\Application\chrome.exe`,
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: chromium is not on PATH; install it (on Debian, apt install chromium) or set TRAWL_CHROMIUM to its path", ErrUnavailable)
}

// launchOptions leave the rest to chromedp: it talks over a pipe, makes and
// removes a profile, and on Linux has the kernel end the browser with us.
func launchOptions(path string) []chromedp.ExecAllocatorOption {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.Headless,
		// Chromium's sandbox does not start as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("proxy-server", nowhere),
		chromedp.Flag("proxy-bypass-list", noBypass),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("disable-features", "Translate,MediaRouter,OptimizationHints,WebRtcHideLocalIpsWithMdns"),
		chromedp.Flag("password-store", "basic"),
	}
	for _, flag := range []string{
		"disable-gpu", "disable-quic", "no-first-run", "no-default-browser-check", "enable-automation", "use-mock-keychain",
		"disable-background-networking", "disable-component-update", "disable-sync", "disable-extensions", "disable-breakpad",
		"disable-dev-shm-usage", "disable-background-timer-throttling", "disable-backgrounding-occluded-windows", "disable-renderer-backgrounding",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	return options
}
