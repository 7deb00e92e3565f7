"""Crawls the benchmark's site: scrapy runspider spider.py -a seed=URL -O FILE.jsonl"""

from collections.abc import Iterator
from typing import Any, ClassVar

import scrapy  # type: ignore[import-not-found, unused-ignore]


class Shop(scrapy.Spider):  # type: ignore[misc, unused-ignore]
    name = "shop"
    custom_settings: ClassVar[dict[str, Any]] = {
        "CONCURRENT_REQUESTS": 16,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, seed: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.start_urls = [seed]

    def parse(self, response: Any) -> Iterator[Any]:
        # Scrapy does not remember a start URL, so the first link to it fetches it again.
        if not response.request.dont_filter:
            yield {
                "url": response.url,
                "fields": {
                    "sku": response.css(".product .sku::text").get(),
                    "name": response.css(".product h1::text").get(),
                    "price": response.css(".product .price::text").get().lstrip("$"),
                },
            }
        yield from response.follow_all(css="a[href]")
