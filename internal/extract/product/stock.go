package product

// claimShownAvailability reads the stock notice nearest the product, else the state of its buy button.
func (r *reading) claimShownAvailability() {
	for _, text := range r.runs {
		e := r.elements[text.element]
		if e.foreign || e.hidden || text.end-text.start > 60 {
			continue
		}
		near := r.labelNearness(text.element)
		if (e.hints | r.elements[max(e.parent, 0)].hints).has(hintStock | hintBuy) {
			near += 0.3
		}
		if near < 0.55 {
			continue
		}
		if value := stockNotice(r.text[text.start:text.end]); value != "" {
			r.claims.add(Availability, claim{source: fromText, value: value, weight: 1 + near, origin: "visible: " + r.describe(text.element)})
		}
	}
	for _, button := range r.buttons {
		if e := r.elements[button]; !e.hidden && !e.hints.has(hintDisabled) {
			r.claims.add(Availability, claim{source: fromText, value: "InStock", weight: 1, origin: "visible: buy button"})
		}
	}
}
