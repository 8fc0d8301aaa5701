<?php // Notes each request with its cookies, and then serves as a web server would.
file_put_contents(__DIR__ . '/requests.jsonl', json_encode([$_SERVER['REQUEST_METHOD'], $_SERVER['REQUEST_URI'], (object) $_COOKIE]) . "\n", FILE_APPEND | LOCK_EX);
$path = $_SERVER['DOCUMENT_ROOT'] . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if (is_file($path) || is_file("$path/index.php") || !is_file($_SERVER['DOCUMENT_ROOT'] . '/wp-load.php')) return false;
require $_SERVER['DOCUMENT_ROOT'] . '/index.php';
